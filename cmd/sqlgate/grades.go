package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

const gradesPause = 500 * time.Millisecond

func gradesCommand(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grades ASSIGNMENT",
		Short: "Print an assignment's grades as CSV",
		Long: `Print an assignment's grades as CSV, with a row for every learner in the course.
A cell is the learner's best score times the exercise's points.

ASSIGNMENT is its name, or its folder.`,
		Example: "  sqlgate grades joins --wait > joins.csv\n  sqlgate grades joins --course db101 --json",
		Args:    takes(cobra.ExactArgs(1)),
	}
	wait := cmd.Flags().Bool("wait", false, "First wait until no submission is pending.")
	asJSON := cmd.Flags().Bool("json", false, "Print JSON, which also has names and attempts.")
	return r.onAssignment(cmd, func(c client.Client, key course.Key, _ []string) error {
		grades, err := c.Grades(cmd.Context(), key)
		if *wait && grades.Pending > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "Waiting for the verdicts on %s.\n", english.Plural(grades.Pending, "submission", ""))
			grades, err = settledGrades(cmd.Context(), c, key)
		}
		if err != nil {
			return err
		}
		if grades.Pending > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: with %s still pending, these grades may change; --wait waits for them.\n", english.Plural(grades.Pending, "submission", ""))
		}
		if grades.Failed > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %s could not be graded; `sqlgate assignment submissions` says why, and `sqlgate assignment regrade` tries again.\n", english.Plural(grades.Failed, "submission", ""))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), grades)
		}
		return printGrades(cmd.OutOrStdout(), grades)
	})
}

func settledGrades(ctx context.Context, c client.Client, key course.Key) (course.Grades, error) {
	for {
		select {
		case <-ctx.Done():
			return course.Grades{}, ctx.Err()
		case <-time.After(gradesPause):
		}
		if grades, err := c.Grades(ctx, key); err != nil || grades.Pending == 0 {
			return grades, err
		}
	}
}

func printGrades(out io.Writer, grades course.Grades) error {
	var text strings.Builder
	if err := grades.WriteCSV(&text); err != nil {
		return err
	}
	return printCSV(out, text.String())
}
