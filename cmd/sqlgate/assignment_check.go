package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/course/folder"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

func assignmentCheck(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Run the solutions and checks of an assignment's folder",
		Long: `Run the solutions and checks in DIR/assignment.yaml, and print each error and
warning with its file and line. Nothing is published.

The file has these keys, of which the first four are needed:

  title      What learners see it called.
  course     The course that it belongs to.
  engine     Any of the five engines.
  exercises  A list of up to 200 exercises.
  dataset    The course's own dataset of that name, or else a shared one.
             The default is an empty database.
  profile    The profile that answers run under.
  opens, due Times with a zone, such as 2027-02-01T23:59+01:00, or Z for UTC.
  attempts   How often each exercise may be answered. The default and the most is 200.

An exercise has these keys:

  id         Its heading in the grades: letters, digits, dots, dashes and underscores.
  prompt     What the learner is asked, in Markdown.
  solution   An answer that is right.
  points     What a right answer earns. The default is 1.
  checks     A list of checks, each with a name, a query, expect, and perhaps points.
  rules      How answers are compared; see docs/grading.md.
  datasets   More datasets, such as hidden ones, on which an answer must be right too.

prompt_file, solution_file and query_file name a file in the folder to use instead.
An assignment may hold 1 MiB of text in all.

In YAML, a space and a # begin a comment, and a colon and a space end a key. For a text
with either, write | after the key and indent the text below it. An anchor and its
aliases can share rules or checks among exercises.

Exits with 1 if there is an error.`,
		Example: "  sqlgate assignment check joins/",
		Args:    takes(cobra.ExactArgs(1)),
	}
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		f, err := checkFolder(cmd.Context(), cmd.OutOrStdout(), args[0], c.CheckAssignment)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "checked %s: %s, no errors\n", f.Key.Name, english.Plural(len(f.Assignment.Exercises), "exercise", ""))
		}
		return err
	})
	return cmd
}

func assignmentAdd(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add DIR",
		Short: "Check an assignment's folder, and publish it",
		Long: `Check an assignment as "assignment check" does and, if it has no error, publish it
under its folder's name. One of that name is replaced, and keeps its submissions.

Exits with 1 if there is an error.`,
		Example: "  sqlgate assignment add joins/\n  sqlgate assignment add joins/ --regrade",
		Args:    takes(cobra.ExactArgs(1)),
	}
	again := cmd.Flags().Bool("regrade", false, "Then grade all of its submissions again.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		f, err := checkFolder(cmd.Context(), cmd.OutOrStdout(), args[0], func(ctx context.Context, key course.Key, a course.Assignment) ([]course.Finding, error) {
			warnings, err := c.Publish(ctx, key, a)
			if len(rejected(err)) > 0 { // A refusal names only the first few errors, without their lines.
				if all, _ := c.CheckAssignment(ctx, key, a); course.Failed(all) {
					return all, nil
				}
			}
			return warnings, err
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "published %s in %s: %s\n", f.Key.Name, f.Key.Course, english.Plural(len(f.Assignment.Exercises), "exercise", ""))
		if *again {
			return regrade(cmd, c, f.Key)
		}
		answered, err := c.HasSubmissions(cmd.Context(), f.Key)
		if answered {
			fmt.Fprintf(cmd.OutOrStdout(), "Its submissions keep their verdicts; `sqlgate assignment regrade %s --course %s` grades them again.\n", f.Key.Name, f.Key.Course)
		}
		return err
	})
	return cmd
}

// checkFolder reads an assignment, has the gate check it, and prints the findings. If one is an error, it gives exitFound.
func checkFolder(ctx context.Context, out io.Writer, dir string, check func(context.Context, course.Key, course.Assignment) ([]course.Finding, error)) (*folder.Folder, error) {
	report := func(at folder.Position, severity course.Severity, message string) {
		fmt.Fprintln(out, printable(fmt.Sprintf("%s: %s: %s", at, severity, message)))
	}
	f, err := folder.Read(dir)
	if fault, ok := errors.AsType[*folder.Error](err); ok {
		report(fault.Position, course.Error, fault.Message)
		return nil, exitFound
	}
	if err != nil {
		return nil, err
	}
	findings, err := check(ctx, f.Key, f.Assignment)
	if inFields := rejected(err); len(inFields) > 0 {
		findings, err = inFields, nil
	}
	for _, finding := range findings {
		report(f.Locate(finding.Field, finding.Line), finding.Severity, finding.Message)
	}
	if course.Failed(findings) {
		return nil, exitFound
	}
	return f, err
}

// rejected returns the fields of a request's body that a refusal finds fault with.
func rejected(err error) (findings []course.Finding) {
	problem, ok := errors.AsType[*huma.ErrorModel](err)
	if !ok || problem.Status != http.StatusUnprocessableEntity {
		return nil
	}
	for _, detail := range problem.Errors {
		if field, ok := strings.CutPrefix(detail.Location, "body."); ok {
			findings = append(findings, course.Finding{Severity: course.Error, Field: field, Message: field + ": " + detail.Message})
		}
	}
	return findings
}
