package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/gate"
	"github.com/sqlgate/sqlgate/internal/gate/pace"
	"github.com/sqlgate/sqlgate/internal/python"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gate",
		Long: `Run the gate. With no upstream, it starts private database servers of its own.

Each flag is also a key in the config file (max_storage) and a variable
(SQLGATE_MAX_STORAGE). SIGHUP reloads profiles, limits and certificates;
SIGTERM lets open statements and transactions finish, and then stops.`,
		Example: `  sqlgate serve
  sqlgate serve --engines postgres,sqlite --statement-timeout 5s
  sqlgate serve --config sqlgate.yaml --upstream postgres://admin:PASSWORD@db.internal/postgres`,
		Args: takes(cobra.NoArgs),
	}
	sources := settingFlags(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "Also log why each connection ended.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
		return serve(cmd.Context(), cmd.OutOrStdout(), gate.Options{Sources: *sources, Engines: all.Engines(), Program: python.OwnProgram, Version: buildVersion(), Log: log})
	}
	return cmd
}

func serve(ctx context.Context, out io.Writer, options gate.Options) error {
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)

	g, err := gate.Start(ctx, options)
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		go pace.Collector(ctx)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		go g.Threads.Run(ctx)
	}
	greet(ctx, out, g)
	for {
		select {
		case <-ctx.Done():
			options.Log.Info("stopping; open statements and transactions may finish first")
			return g.Stop()
		case <-reloads:
			if err := g.Reload(); err != nil {
				options.Log.Error("the configuration was not reloaded; the old one stays in force", "error", err)
			} else {
				options.Log.Info("the configuration was reloaded")
			}
		}
	}
}

// greet says what is served and, with the demo on, how to try each engine.
func greet(ctx context.Context, out io.Writer, g *gate.Service) {
	c := g.Config()
	fmt.Fprintf(out, "sqlgate %s is serving on %s\n", g.Version, g.LocalURL())
	var demos []sandbox.Sandbox
	for _, e := range g.Engines {
		name := e.Name()
		switch {
		case g.Missing[name] != nil:
			fmt.Fprintf(out, "\n%s is not served: %v\n", name, g.Missing[name])
		case g.Served[name] == nil:
		case g.Served[name].Down() != nil:
			fmt.Fprintf(out, "\n%s is down, and will be served once its server starts: %v\n", name, g.Served[name].Down())
		case c.Demo:
			demos = append(demos, greetDemo(ctx, out, g, name)...)
		case !e.Embedded():
			fmt.Fprintf(out, "%s is on port %d\n", name, g.Ports[name])
		}
	}
	greetSample(ctx, out, g, demos)
	// Anything but a terminal may be a log, which must not get the admin token. Nor may a link, which a browser keeps in its history.
	fmt.Fprintf(out, "\nThe class view is at %s/\n", g.PublicURL())
	if isTerminal(out) {
		fmt.Fprintf(out, "Sign in there with the admin token, which is for you only:\n  %s\n", g.AdminToken())
	}
	fmt.Fprintf(out, "The admin token is in %s\n", filepath.Join(c.DataDir, gate.AddressFile))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
