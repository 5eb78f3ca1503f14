package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/gate"
	"github.com/sqlgate/sqlgate/internal/http/client"
)

// checkoutDataDir is where `make run` keeps its data.
const checkoutDataDir = ".data"

const urlHelp = "The gate's HTTP address. The token is then read from SQLGATE_TOKEN."

// A remote is the flags by which a command finds a running gate.
type remote struct{ dataDir, url string }

// remoteGroup returns a command whose subcommands call a running gate.
func remoteGroup(use, short string, subcommands ...func(*remote) *cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		// Without a RunE, cobra would answer a mistyped subcommand with help and success.
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	r := &remote{}
	r.addFlags(cmd)
	var examples []string
	for _, subcommand := range subcommands {
		added := subcommand(r)
		cmd.AddCommand(added)
		first, _, _ := strings.Cut(added.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	return cmd
}

// remoteCommand is remoteGroup for a command without subcommands.
func remoteCommand(build func(*remote) *cobra.Command) *cobra.Command {
	r := &remote{}
	cmd := build(r)
	r.addFlags(cmd)
	return cmd
}

func (r *remote) addFlags(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&r.dataDir, "data-dir", "", "The data directory of a gate on this machine. Default: ./.data if a gate runs there, else that of serve.")
	cmd.PersistentFlags().StringVar(&r.url, "url", "", urlHelp)
	cmd.MarkFlagsMutuallyExclusive("data-dir", "url")
}

// listing completes a command that prints a list, as a table or as JSON.
func listing[T any](r *remote, cmd *cobra.Command, header []string, get func(c client.Client, args []string) ([]T, error), row func(T) []string) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "Print a JSON array.")
	cmd.RunE = r.run(func(cmd *cobra.Command, c client.Client, args []string) error {
		items, err := get(c, args)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), items)
		}
		rows := [][]string{header}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		return printTable(cmd.OutOrStdout(), withCourses(rows))
	})
	return cmd
}

func tokenVariable() string { return strings.TrimSpace(os.Getenv("SQLGATE_TOKEN")) }

// run makes a RunE that has found the gate. Errors can quote what learners wrote.
func (r *remote) run(f func(cmd *cobra.Command, c client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := notEmpty(cmd, "course"); err != nil {
			return err
		}
		c, err := r.find()
		if err == nil {
			err = f(cmd, c, args)
		}
		if _, reported := errors.AsType[exitCode](err); err == nil || reported {
			return err
		}
		return errors.New(printableLines(err.Error()))
	}
}

func (r *remote) find() (client.Client, error) {
	if r.url != "" {
		if u, err := url.Parse(r.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return client.Client{}, fmt.Errorf("--url: want an address such as http://127.0.0.1:18080, not %q", r.url)
		}
		token := tokenVariable()
		if token == "" {
			return client.Client{}, errors.New("--url needs a token in SQLGATE_TOKEN; the admin token is in the gate's " + gate.AddressFile)
		}
		return client.Client{URL: r.url, Token: token}, nil
	}
	dir := cmp.Or(r.dataDir, os.Getenv("SQLGATE_DATA_DIR"))
	if _, err := os.Stat(filepath.Join(checkoutDataDir, gate.AddressFile)); dir == "" && err == nil {
		dir = checkoutDataDir
	}
	dir = cmp.Or(dir, config.DefaultDataDir(os.Getenv))
	path := filepath.Join(dir, gate.AddressFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return client.Client{}, fmt.Errorf("no gate is running in %s; start one with `sqlgate serve`, or give --data-dir or --url", dir)
	}
	if err != nil {
		return client.Client{}, err
	}
	var address gate.Address
	if err := json.Unmarshal(text, &address); err != nil {
		return client.Client{}, fmt.Errorf("%s: %w", path, err)
	}
	return client.Client(address), nil
}

// An engineValue is a flag that takes only an engine's name.
type engineValue struct{ name *string }

func (v engineValue) String() string { return *v.name }
func (engineValue) Type() string     { return "string" }

func (v engineValue) Set(name string) error {
	*v.name = strings.ToLower(name)
	if !slices.Contains(engineNames(), *v.name) {
		return errors.New("want one of " + strings.Join(engineNames(), ", "))
	}
	return nil
}

// engineFlag adds --engine, which completes.
func engineFlag(cmd *cobra.Command, to *string, help string) {
	cmd.Flags().Var(engineValue{to}, "engine", help+": "+strings.Join(engineNames(), ", ")+".")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("engine", cobra.FixedCompletions(engineNames(), cobra.ShellCompDirectiveNoFileComp)))
}
