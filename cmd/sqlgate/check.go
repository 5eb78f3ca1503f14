package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/internal/dataset"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/gate"
	"github.com/sqlgate/sqlgate/validator"
)

// A checkReport is what `check --json` prints.
type checkReport struct {
	Statements int            `json:"statements"`
	Refused    []checkFinding `json:"refused"`
	// Noted is what a log-only profile would have refused.
	Noted []checkFinding `json:"noted"`
	// Errors are the files and statements that could not be checked.
	Errors []checkFinding `json:"errors"`
}

type checkFinding struct {
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Category string `json:"category,omitempty"`
	Message  string `json:"message"`
	Hint     string `json:"hint,omitempty"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --engine ENGINE [FILE... | -]",
		Short: "Find the statements in lesson files that the policy would refuse",
		Long: `Find the statements in lesson files that the policy would refuse. No server is needed.

Scripts are read as they are saved, with meta-commands, COPY data and DELIMITER. A file
that a script includes is checked only if you name it too. The grammar of MariaDB and
SQLite is not checked.

psql's \set, \unset and :name are read as psql reads them, and each file starts with no
variables. Every branch of an \if is judged, whatever its condition. Nothing is run, so
these cannot be checked:

  - A value from \gset, \prompt, \getenv or backquotes.
  - The statements that \gexec makes.
  - A variable that the file does not set. To give it a default, write
    \if :{?rows} \else \set rows 10 \endif

A file may set 1,000 variables, and nest them or its conditionals 64 deep. They may
expand to 64 MiB plus 64 times the file's size. Up to 32 combinations of branches are
followed at once. Past that, a variable on which they differ counts as unknown.

Exits with 0 if all are allowed, 1 if any is refused, and 2 if something could not be checked.`,
		Example: `  sqlgate check --engine postgres lessons/*.sql
  sqlgate check --engine mariadb --profile extended --json triggers.sql
  echo FLUSHALL | sqlgate check --engine redis`,
	}
	name := cmd.Flags().String("engine", "", "The engine that the files are for: "+strings.Join(engineNames(), ", ")+".")
	profile := cmd.Flags().String("profile", validator.Default, "The profile to check against.")
	asJSON := cmd.Flags().Bool("json", false, "Print one JSON object.")
	sources := settingFlags(cmd, "max_statement")
	cobra.CheckErr(cmd.MarkFlagRequired("engine"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions(engineNames(), cobra.ShellCompDirectiveNoFileComp)))

	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		// Reading a terminal heeds no context, and there is nothing to wind up.
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		i := slices.Index(engineNames(), strings.ToLower(*name))
		if i < 0 {
			return fmt.Errorf("--engine: %q is not an engine; want one of %s", *name, strings.Join(engineNames(), ", "))
		}
		c, err := gate.LoadConfig(*sources, all.Engines())
		if err != nil {
			return err
		}
		p := c.Profiles[*profile]
		if p == nil {
			return fmt.Errorf("--profile: there is no profile %q; there are %s", *profile, strings.Join(slices.Sorted(maps.Keys(c.Profiles)), ", "))
		}
		checker := checker{engine: all.Engines()[i], stdin: cmd.InOrStdin(), maxStatement: p.Limits.MaxStatement}
		checker.policy = p.Policies[checker.engine.Name()]
		return checker.run(files).print(cmd.OutOrStdout(), *asJSON)
	}
	return cmd
}

func engineNames() []string {
	var names []string
	for _, e := range all.Engines() {
		names = append(names, e.Name())
	}
	return names
}

type checker struct {
	engine       engine.Definition
	policy       *validator.Policy
	maxStatement int64
	stdin        io.Reader
}

func (c checker) run(files []string) *checkReport {
	report := &checkReport{Refused: []checkFinding{}, Noted: []checkFinding{}, Errors: []checkFinding{}}
	if len(files) == 0 {
		files = []string{"-"}
	}
	for _, file := range files {
		if err := c.checkFile(file, report); err != nil {
			report.Errors = append(report.Errors, checkFinding{File: file, Message: err.Error()})
		}
	}
	return report
}

func (c checker) checkFile(name string, report *checkReport) error {
	in := c.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	for found, err := range c.engine.Check(dataset.Text(in), c.policy) {
		if err != nil {
			return err
		}
		report.Statements++
		describe := func(r *validator.Refusal) checkFinding {
			return checkFinding{name, found.Line, r.Rule, string(r.Category), r.Message, r.Hint}
		}
		switch {
		case found.Refusal != nil:
			report.Refused = append(report.Refused, describe(found.Refusal))
		case int64(len(found.Text)) > c.maxStatement:
			report.Refused = append(report.Refused, describe(&validator.Refusal{
				Rule: "max_statement", Message: fmt.Sprintf("The statement is longer than the limit of %d bytes.", c.maxStatement), Hint: "Split it into smaller ones.",
			}))
		case found.Unreadable != nil:
			report.Errors = append(report.Errors, checkFinding{File: name, Line: found.Line, Message: found.Unreadable.Error()})
		case found.Noted != nil:
			report.Noted = append(report.Noted, describe(found.Noted))
		}
	}
	return nil
}

// print writes the report and returns the exit code that goes with it.
func (r *checkReport) print(out io.Writer, asJSON bool) error {
	if asJSON {
		if err := json.NewEncoder(out).Encode(r); err != nil {
			return err
		}
	} else {
		for _, f := range r.Refused {
			fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("%s:%d: %s: %s\n    %s", f.File, f.Line, f.Rule, f.Message, f.Hint), " \n"))
		}
		for _, f := range r.Noted {
			fmt.Fprintf(out, "%s:%d: %s: only logged under this profile\n", f.File, f.Line, f.Rule)
		}
		for _, f := range r.Errors {
			fmt.Fprintf(out, "%s: could not check: %s\n", strings.TrimSuffix(fmt.Sprintf("%s:%d", f.File, f.Line), ":0"), f.Message)
		}
		fmt.Fprintf(out, "%s, %d refused\n", english.Plural(r.Statements, "statement", ""), len(r.Refused))
	}
	switch {
	case len(r.Errors) > 0:
		return exitFailed
	case len(r.Refused) > 0:
		return exitFound
	}
	return nil
}
