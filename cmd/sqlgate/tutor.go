package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/sqlgate/sqlgate/internal/auth"
	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

func tutorCommand() *cobra.Command {
	return remoteGroup("tutor", "Issue and withdraw the tokens of AI tutors", tutorCreate, tutorList, tutorWithdraw)
}

const readOnlyHelp = "Let the tutor change neither the data nor the saved scripts."

func tutorCreate(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "create SANDBOX", Short: "Issue a tutor's token for a sandbox, which is shown only once",
		Example: "  sqlgate tutor create ID --read-only", Args: takes(cobra.ExactArgs(1)),
	}
	var request api.TutorTokenRequest
	cmd.Flags().StringVar(&request.Name, "name", "", "What the sandbox's history calls the tutor. Default: tutor.")
	cmd.Flags().BoolVar(&request.ReadOnly, "read-only", false, readOnlyHelp)
	asJSON := cmd.Flags().Bool("json", false, "Print JSON.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		t, err := c.IssueTutorToken(cmd.Context(), args[0], request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), t)
		}
		return printFields(cmd.OutOrStdout(), [][]string{{"id", t.ID}, {"name", t.Name}, {"may", tutorRights(t.TutorToken)}, {"token", t.Secret}})
	})
	return cmd
}

func tutorRights(t auth.TutorToken) string {
	if t.ReadOnly {
		return "only read"
	}
	return "read and write"
}

func tutorList(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list SANDBOX", Short: "List a sandbox's tutor tokens, without their secrets",
		Example: "  sqlgate tutor list ID", Args: takes(cobra.ExactArgs(1)),
	}
	return listing(r, cmd, []string{"ID", "NAME", "MAY", "ISSUED BY", "ISSUED"},
		func(c client.Client, args []string) ([]auth.TutorToken, error) {
			return c.TutorTokens(cmd.Context(), args[0])
		},
		func(t auth.TutorToken) []string {
			return []string{t.ID, t.Name, tutorRights(t), cmp.Or(t.CreatedBy, "learner"), localTime(t.CreatedAt)}
		})
}

func tutorWithdraw(r *remote) *cobra.Command {
	return &cobra.Command{
		Use: "withdraw SANDBOX TOKEN_ID", Short: "End a tutor's token, on every gate",
		Example: "  sqlgate tutor withdraw ID TOKEN_ID", Args: takes(cobra.ExactArgs(2)),
		RunE: r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
			if err := c.WithdrawTutorToken(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "withdrew", args[1])
			return nil
		}),
	}
}
