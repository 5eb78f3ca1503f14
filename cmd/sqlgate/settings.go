package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sqlgate/sqlgate/config"
)

// settingFlags gives cmd --config and a flag for each of the settings with the
// keys, or for every setting if there are none.
func settingFlags(cmd *cobra.Command, keys ...string) *config.Sources {
	sources := &config.Sources{Getenv: os.Getenv, Flags: map[string][]string{}}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&sources.File, "config", "", "A YAML `file` of settings and profiles.")
	for _, s := range config.Settings() {
		if len(keys) > 0 && !slices.Contains(keys, s.Key) {
			continue
		}
		// pflag would take a word in backquotes for the name of the value.
		flag := cmd.Flags().VarPF(settingFlag{s, sources.Flags}, s.Flag(), "", strings.ReplaceAll(s.Help, "`", ""))
		if s.Switch {
			flag.NoOptDefVal = "true"
		}
	}
	return sources
}

// A settingFlag only collects values. The config package reads them, as it does the file's.
type settingFlag struct {
	config.Setting
	given map[string][]string
}

func (f settingFlag) String() string { return f.Default }

func (f settingFlag) Set(value string) error {
	f.given[f.Key] = append(f.given[f.Key], value)
	return nil
}

func (f settingFlag) Type() string {
	if f.Switch {
		return "bool"
	}
	return "value"
}
