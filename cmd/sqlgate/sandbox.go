package main

import (
	"context"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/http/api"
	"github.com/sqlgate/sqlgate/internal/http/client"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

func sandboxCommand() *cobra.Command {
	return remoteGroup("sandbox", "Create and manage learners' sandboxes on a running gate",
		sandboxCreate, sandboxList, sandboxShow, sandboxExec, sandboxHistory, sandboxChange, sandboxFreeze, sandboxThaw, sandboxDownload, sandboxReset, sandboxRotate, sandboxDelete)
}

func sandboxCreate(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create (--engine ENGINE | --from ID) (--learner NAME | --roster FILE)",
		Short: "Create a sandbox, or one for each learner of a class",
		Long: `Create a sandbox, or one for each learner of a class. A learner who already has
one in that course, on that engine and dataset, keeps it, so the command is safe
to repeat.

A roster is a CSV or .xlsx file with a column such as learner, username or email, as
learning platforms export it, or a list of names. It is printed back as CSV with
each learner's connection details added. It may have 16 MiB, 100,000 learners and
500 columns. The learner's id is taken from the first of these that it fills:

  1. learner, username, login, user, email, student id or id
  2. student, full name or name
  3. OrgDefinedId, SIS User ID or NetID
  4. a column of email addresses under any heading
  5. first name and last name together

A Canvas gradebook gives its SIS Login ID, or else its ID. Rows that are no learner,
such as Points Possible, are left out with a note. An empty or repeated id is an error.

With --from and --learner but no --course, the copy of a course's sandbox is one
for its staff, and is in no grades.`,
		Example: `  sqlgate sandbox create --learner student-1 --engine postgres --dataset library
  sqlgate sandbox create --learner student-1 --engine redis --ttl 90m --json
  sqlgate sandbox create --roster class.csv --course db101 --engine mariadb --dataset library > logins.csv
  sqlgate sandbox create --learner marker --from ID --snapshot week-3`,
		Args: takes(cobra.NoArgs),
	}
	var request api.SandboxRequest
	engineFlag(cmd, &request.Engine, "The engine")
	cmd.Flags().StringVar(&request.Learner, "learner", "", "The learner's name or id.")
	courseFlag(cmd, &request.Course, "The course that the learner is in. Default: that of your token, or none.")
	cmd.Flags().StringVar(&request.Dataset, "dataset", "", "The dataset to start as a copy of. Default: an empty database.")
	cmd.Flags().StringVar(&request.Profile, "profile", "", "The profile of rules and limits. Default: default.")
	cmd.Flags().StringVar((*string)(&request.TTL), "ttl", "", "A fixed life, such as 90m or 7d. Default: until it has gone unused for sandbox_life.")
	cmd.Flags().StringVar((*string)(&request.OnExpiry), "on-expiry", "", onExpiryHelp)
	cmd.Flags().StringVar(&request.Name, "name", "", "The learner's name, to show.")
	var from api.Source
	cmd.Flags().StringVar(&from.Sandbox, "from", "", "The id of a sandbox to copy.")
	cmd.Flags().StringVar(&from.Snapshot, "snapshot", "", "With --from, a snapshot to copy in place of the sandbox.")
	roster := cmd.Flags().String("roster", "", "A file that lists a class, or - for standard input.")
	asJSON := cmd.Flags().Bool("json", false, "Print JSON.")
	cmd.MarkFlagsOneRequired("engine", "from")
	cmd.MarkFlagsMutuallyExclusive("name", "roster")
	cmd.MarkFlagsOneRequired("learner", "roster")
	cmd.MarkFlagsMutuallyExclusive("learner", "roster")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, _ []string) error {
		if err := notEmpty(cmd, "from", "snapshot"); err != nil {
			return err
		}
		if from != (api.Source{}) {
			request.From = &from
		}
		if *roster != "" {
			return createClass(cmd, c, request, *roster, *asJSON)
		}
		sb, err := c.Create(cmd.Context(), request)
		if err != nil {
			return err
		}
		return printSandbox(cmd.OutOrStdout(), sb, *asJSON)
	})
	return cmd
}

func sandboxList(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List sandboxes, oldest first", Args: takes(cobra.NoArgs),
		Example: "  sqlgate sandbox list\n  sqlgate sandbox list --learner student-1 --json",
	}
	var filter client.Filter
	filterFlags(cmd, &filter)
	listing(r, cmd, []string{"ID", "LEARNER", "ENGINE", "DATASET", "PROFILE", "STORAGE", "EXPIRES", "COURSE"},
		func(c client.Client, _ []string) ([]api.Sandbox, error) { return c.Sandboxes(cmd.Context(), filter) },
		func(sb api.Sandbox) []string {
			return []string{sb.ID, sb.Learner, sb.Engine, sb.Dataset, sb.Profile, storage(sb), expiry(sb), courseOf(sb)}
		})
	cmd.Flag("json").Usage = "Print a JSON array, credentials included."
	return cmd
}

func sandboxShow(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a sandbox and how to connect to it", Example: "  sqlgate sandbox show ID"}
	return r.printing(cmd, func(cmd *cobra.Command, c client.Client, id string) (api.Sandbox, error) {
		return c.Sandbox(cmd.Context(), id)
	})
}

func sandboxRotate(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "rotate ID", Short: "Give a sandbox a new password and token, and end its connections", Example: "  sqlgate sandbox rotate ID"}
	return r.printing(cmd, func(cmd *cobra.Command, c client.Client, id string) (api.Sandbox, error) {
		return c.Rotate(cmd.Context(), id)
	})
}

// printing completes a command that takes one id and prints a sandbox.
func (r *remote) printing(cmd *cobra.Command, get func(*cobra.Command, client.Client, string) (api.Sandbox, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "Print JSON.")
	cmd.Args = takes(cobra.ExactArgs(1))
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		sb, err := get(cmd, c, args[0])
		if err != nil {
			return err
		}
		return printSandbox(cmd.OutOrStdout(), sb, *asJSON)
	})
	return cmd
}

func sandboxReset(r *remote) *cobra.Command {
	cmd := &cobra.Command{Use: "reset", Short: "Restore sandboxes to their datasets, keeping their credentials and an undo", Example: "  sqlgate sandbox reset ID"}
	noUndo := noUndoFlag(cmd)
	return r.forEach(cmd, 0, "reset", func(ctx context.Context, c client.Client, id string, _ []string) ([]string, error) {
		return c.Reset(ctx, id, !*noUndo)
	})
}

func sandboxDelete(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete", Short: "Delete sandboxes with their data and snapshots",
		Example: "  sqlgate sandbox delete ID\n  sqlgate sandbox delete --dataset library",
	}
	return r.forEach(cmd, 0, "deleted", func(ctx context.Context, c client.Client, id string, _ []string) ([]string, error) {
		return nil, c.Delete(ctx, id)
	})
}

func printSandbox(out io.Writer, sb api.Sandbox, asJSON bool) error {
	if asJSON {
		return printJSON(out, sb)
	}
	return printFields(out, [][]string{
		{"id", sb.ID}, {"learner", sb.Learner}, {"name", sb.Name}, {"course", courseOf(sb)}, {"engine", sb.Engine}, {"dataset", sb.Dataset}, {"profile", sb.Profile},
		{"storage", storage(sb)}, {"expires", expiry(sb)},
		{"command", sb.Command}, {"dsn", sb.DSN}, {"token", sb.Token}, {"playground", sb.PlaygroundURL}, {"notice", sb.Notice},
	})
}

func courseOf(sb api.Sandbox) string {
	if sb.StaffCopy {
		return sb.Course + " (staff copy)"
	}
	return sb.Course
}

// storage tells what a learner added apart from the dataset, and does not show a sandbox that has yet to be measured as empty.
func storage(sb api.Sandbox) string {
	switch {
	case sb.StorageBytes <= 0:
		return "-"
	case sb.DatasetBytes <= 0 || sb.StorageBytes < sb.DatasetBytes:
		return humanize.Bytes(uint64(sb.StorageBytes))
	}
	return humanize.Bytes(uint64(sb.AddedBytes)) + " + " + humanize.Bytes(uint64(sb.DatasetBytes)) + " dataset"
}

func expiry(sb api.Sandbox) string {
	switch {
	case sb.Frozen:
		return localTime(sb.ExpiresAt) + " (frozen until then)"
	case sb.OnExpiry == sandbox.Freeze:
		return localTime(sb.ExpiresAt) + " (then frozen)"
	}
	return localTime(sb.ExpiresAt)
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04")
}
