package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

func sandboxHistory(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "history ID", Short: "List the statements that were run in a course's sandbox, newest first",
		Example: "  sqlgate sandbox history ID --limit 20", Args: takes(cobra.ExactArgs(1)),
	}
	limit := cmd.Flags().Uint("limit", 0, "The most statements to list. Default: all that are kept.")
	return listing(r, cmd, []string{"TIME", "BY", "OUTCOME", "STATEMENT", "ERROR"},
		func(c client.Client, args []string) ([]api.HistoryEntry, error) {
			h, err := c.History(cmd.Context(), args[0], *limit)
			if err == nil && !h.Kept {
				fmt.Fprintln(cmd.ErrOrStderr(), "Note: nothing is being recorded, since the sandbox is in no course or max_history is 0.")
			}
			return h.Entries, err
		},
		func(e api.HistoryEntry) []string {
			by := cmp.Or(e.Staff, "learner")
			if e.Tutor != "" { // The learner chose the name, which could be one of the staff's.
				by = "tutor: " + e.Tutor
			}
			return []string{e.Time.Local().Format(time.DateTime), by, string(e.Outcome), oneLine(e.Statement), e.Error}
		})
}
