// Command sqlgate gives each learner a private, real database behind a
// transparent proxy. Run `sqlgate --help`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/sqlgate/sqlgate/internal/python"
)

// version is set by the linker in builds from the Makefile.
var version string

// Exit codes. As with grep, 1 is an answer and 2 is a failure to find one.
//
//nolint:errname // They are statuses.
const (
	exitFound  exitCode = 1
	exitFailed exitCode = 2
)

// An exitCode ends a command that has already printed all it has to say.
type exitCode int //nolint:errname // It is a status, which only travels as an error.

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() { os.Exit(run(context.Background(), os.Args[1:])) }

func run(ctx context.Context, args []string) int {
	// A process that runs Python is the gate's own business, and so is no subcommand.
	if len(args) == 2 && args[0] == python.ChildArgument {
		fmt.Fprintln(os.Stderr, "sqlgate:", python.ServeChild(args[1]))
		return int(exitFailed)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	root := rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(root.ErrOrStderr(), "sqlgate:", err)
	return int(exitFailed)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sqlgate",
		Short: "A private, real database for every learner, behind a proxy that refuses what is dangerous",
		Example: `  sqlgate serve
  sqlgate sandbox create --learner student-1 --engine postgres --dataset library
  sqlgate check --engine postgres lesson.sql`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("sqlgate {{.Version}}\n")
	root.AddCommand(serveCommand(), sandboxCommand(), snapshotCommand(), datasetCommand(), checkCommand(), doctorCommand(), versionCommand(),
		courseCommand(), assignmentCommand(), remoteCommand(gradesCommand), remoteCommand(gradeCommand), tokenCommand(),
		tutorCommand(), remoteCommand(mcpCommand))
	return root
}

// takes checks the number of arguments. Cobra's own checks count them, but do not say what they are.
func takes(count cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return fmt.Errorf("the wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  sqlgate version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "sqlgate", buildVersion()) },
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
