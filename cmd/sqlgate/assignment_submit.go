package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/course"
	"github.com/sqlgate/sqlgate/internal/course/folder"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

// asLearner returns the client with the token in SQLGATE_TOKEN, even for a gate on this machine, and the id of that token's sandbox.
func asLearner(cmd *cobra.Command, c client.Client) (client.Client, string, error) {
	c.Token = cmp.Or(tokenVariable(), c.Token)
	me, err := c.Identity(cmd.Context())
	if err == nil && me.Sandbox == "" {
		err = errors.New("this is for a learner; put the token of their sandbox in SQLGATE_TOKEN")
	}
	return c, me.Sandbox, err
}

func assignmentShow(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show [ASSIGNMENT]", Short: "Show a learner's exercises and scores, with their sandbox's token in SQLGATE_TOKEN",
		Example: "  SQLGATE_TOKEN=TOKEN sqlgate assignment show joins", Args: takes(cobra.MaximumNArgs(1)),
	}
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		c, id, err := asLearner(cmd, c)
		if err != nil {
			return err
		}
		assignments, err := c.AssignmentsOf(cmd.Context(), id)
		shown := 0
		for _, a := range assignments {
			if len(args) == 0 || a.Name == args[0] {
				printAssignment(cmd.OutOrStdout(), a)
				shown++
			}
		}
		if err == nil && shown == 0 {
			err = errors.New("this sandbox's course has no such assignment open")
		}
		return err
	})
	return cmd
}

func printAssignment(out io.Writer, a course.LearnerAssignment) {
	fmt.Fprintf(out, "%s: %s (%s)\n", a.Name, printable(a.Title), a.Engine)
	if !a.Due.IsZero() {
		fmt.Fprintln(out, "Due", zonedTime(a.Due))
	}
	for _, e := range a.Exercises {
		fmt.Fprintf(out, "\n%s  points: %g, best score: %s, attempts left: %d\n", e.ID, e.Points, percent(e.BestScore), e.AttemptsLeft)
		fmt.Fprintln(out, " ", strings.ReplaceAll(printableLines(strings.TrimSpace(e.Prompt)), "\n", "\n  "))
	}
	fmt.Fprintln(out)
}

func percent(score *float64) string {
	if score == nil {
		return "-"
	}
	return fmt.Sprintf("%.4g%%", 100**score)
}

func assignmentSubmit(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit ASSIGNMENT EXERCISE [FILE | -]",
		Short: "Hand in a learner's answer, with their sandbox's token in SQLGATE_TOKEN",
		Long: `Hand in an answer and print its verdict. SQLGATE_TOKEN holds the token of the
learner's sandbox. Without a file, the answer is read from standard input.

Exits with 1 if the answer is wrong.`,
		Example: "  SQLGATE_TOKEN=TOKEN sqlgate assignment submit joins unread answer.sql",
		Args:    takes(cobra.RangeArgs(2, 3)),
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the submission and its whole verdict as JSON.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		c, id, err := asLearner(cmd, c)
		if err != nil {
			return err
		}
		text, err := readAnswer(cmd, append(args, "-")[2])
		if err != nil {
			return err
		}
		receipt, err := c.Submit(cmd.Context(), id, course.Answer{Assignment: args[0], Exercise: args[1], Text: text})
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), receipt)
		} else {
			printReceipt(cmd.OutOrStdout(), receipt)
		}
		if err == nil && receipt.Verdict != nil && !receipt.Correct {
			return exitFound
		}
		return err
	})
	return cmd
}

func readAnswer(cmd *cobra.Command, file string) (string, error) {
	in, err := openInput(cmd, file)
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := folder.Text(in)
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("the answer is empty")
	}
	return text, err
}

func printReceipt(out io.Writer, r course.Receipt) {
	if r.Verdict == nil {
		fmt.Fprintln(out, "The answer is stored, and waits for its verdict; `sqlgate assignment show` will have the score.")
		return
	}
	fmt.Fprintln(out, printableLines(r.Message))
	for _, check := range r.Checks {
		outcome := "failed"
		if check.Passed {
			outcome = "passed"
		}
		fmt.Fprintf(out, "  %s: %s\n", outcome, printable(check.Name))
	}
	fmt.Fprintf(out, "score: %s, attempts left: %d\n", percent(&r.Score), r.AttemptsLeft)
}

func assignmentSubmissions(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use: "submissions ASSIGNMENT", Short: "List what learners have handed in, newest first",
		Example: "  sqlgate assignment submissions joins --learner student-1\n  sqlgate assignment submissions joins --json",
	}
	var filter client.SubmissionFilter
	cmd.Flags().StringVar(&filter.Learner, "learner", "", "Only this learner's.")
	cmd.Flags().StringVar(&filter.Exercise, "exercise", "", "Only those to this exercise.")
	return listingOf(r, cmd, []string{"SUBMITTED", "LEARNER", "EXERCISE", "STATUS", "SCORE", "ANSWER", "FAULT"},
		func(c client.Client, key course.Key) ([]course.Submission, error) {
			return c.Submissions(cmd.Context(), key, filter)
		},
		func(s course.Submission) []string {
			var score *float64
			if s.Verdict != nil {
				score = &s.Score
			}
			return []string{localTime(s.SubmittedAt), s.Learner, s.Exercise, string(s.Status), percent(score), excerpt(s.Text), s.Fault}
		})
}
