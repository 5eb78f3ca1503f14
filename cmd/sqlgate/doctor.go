package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/gate"
)

const inspectTime = time.Minute

// A diagnosis is what doctor found on one upstream.
type diagnosis struct {
	Engine   string           `json:"engine"`
	Upstream string           `json:"upstream"`
	Problems []engine.Problem `json:"problems"`
	// Error says why it could not be inspected.
	Error string `json:"error,omitempty"`
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is unsafe on the upstream servers, and how to mend it",
		Long: `Say what is unsafe on the upstream servers, and how to mend it. Nothing is changed.
With no upstream, it tries out the private servers, in a temporary directory.

Exits with 0 if nothing is unsafe, 1 if something is, and 2 if a server could not be inspected.`,
		Example: `  sqlgate doctor --upstream postgres://admin:PASSWORD@db.internal/postgres
  sqlgate doctor --config sqlgate.yaml --json`,
		Args: takes(cobra.NoArgs),
	}
	sources := settingFlags(cmd, "upstream", "engines", "data_dir")
	asJSON := cmd.Flags().Bool("json", false, "Print a JSON array.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := gate.LoadConfig(*sources, all.Engines())
		if err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(c.DataDir, gate.AddressFile)); err == nil && len(c.Upstreams) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "These are new private servers. If the gate in %s has upstreams, give its --config or --upstream.\n", c.DataDir)
		}
		diagnoses, err := diagnose(cmd.Context(), c)
		if err != nil {
			return err
		}
		return printDiagnoses(cmd.OutOrStdout(), diagnoses, *asJSON)
	}
	return cmd
}

func diagnose(ctx context.Context, c *config.Config) (diagnoses []diagnosis, err error) {
	dir, err := os.MkdirTemp("", "sqlgate-doctor")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	served := slices.DeleteFunc(all.Engines(), engine.Definition.Embedded)
	opened, err := gate.OpenEngines(ctx, served, dir, []byte(rand.Text()), engine.Options{
		Config: func() *config.Config { return c }, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	for _, d := range served {
		if why := opened.Missing[d.Name()]; why != nil {
			diagnoses = append(diagnoses, diagnosis{d.Name(), "private", []engine.Problem{}, why.Error()})
		}
		if e := opened.Served[d.Name()]; e != nil {
			for _, upstream := range e.UpstreamNames() {
				diagnoses = append(diagnoses, inspect(ctx, e, upstream))
			}
		}
	}
	return diagnoses, nil
}

func inspect(ctx context.Context, e *gate.Engine, upstream string) diagnosis {
	ctx, cancel := context.WithTimeout(ctx, inspectTime)
	defer cancel()
	problems, err := e.Instance.(engine.Inspector).Inspect(ctx, upstream)
	d := diagnosis{Engine: e.Name(), Upstream: upstream, Problems: append([]engine.Problem{}, problems...)}
	if err != nil {
		d.Error = err.Error()
	}
	return d
}

// printDiagnoses also returns the exit code that goes with them.
func printDiagnoses(out io.Writer, diagnoses []diagnosis, asJSON bool) error {
	if asJSON {
		if err := json.NewEncoder(out).Encode(append([]diagnosis{}, diagnoses...)); err != nil {
			return err
		}
		out = io.Discard
	}
	if len(diagnoses) == 0 {
		fmt.Fprintln(out, "There is no server to inspect.")
	}
	var worst exitCode
	for _, d := range diagnoses {
		fmt.Fprintf(out, "%s (%s)\n", d.Engine, d.Upstream)
		for _, p := range d.Problems {
			label := "advice"
			if p.Unsafe {
				label, worst = "UNSAFE", max(worst, exitFound)
			}
			fmt.Fprintf(out, "  %s: %s\n    fix: %s\n", label, p.What, p.Fix)
		}
		if d.Error != "" {
			worst = exitFailed
			fmt.Fprintf(out, "  could not inspect: %s\n", d.Error)
		} else if len(d.Problems) == 0 {
			fmt.Fprintln(out, "  ok")
		}
	}
	if worst != 0 {
		return worst
	}
	return nil
}
