package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

// createClass prints nothing unless every learner has a sandbox, so that no class
// is sent half a list.
func createClass(cmd *cobra.Command, c client.Client, request api.SandboxRequest, file string, asJSON bool) error {
	in, err := openInput(cmd, file)
	if err != nil {
		return err
	}
	defer in.Close()
	roster, err := io.ReadAll(io.LimitReader(in, api.MaxRoster+1))
	if err != nil {
		return err
	}
	if len(roster) > api.MaxRoster {
		return fmt.Errorf("%s: a roster may have at most %d MiB", file, api.MaxRoster>>20)
	}
	var begun bool
	class, err := c.Enrol(cmd.Context(), request, roster, asJSON, func(int, int) { begun = true })
	if err != nil && begun {
		return fmt.Errorf("%s, %w\nSandboxes made so far are kept; run the command again to finish", file, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, note := range class.Notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "Note:", printable(note))
	}
	for _, learner := range class.Kept {
		fmt.Fprintln(cmd.ErrOrStderr(), printable(learner), "already had a sandbox, and keeps it in place of a copy.")
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), class.Sandboxes)
	}
	return printCSV(cmd.OutOrStdout(), class.Logins)
}

// openInput opens a file, or standard input for -.
func openInput(cmd *cobra.Command, file string) (io.ReadCloser, error) {
	if file == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(file)
}
