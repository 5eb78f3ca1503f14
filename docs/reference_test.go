// Package docs_test keeps the generated parts of the manual current. Rewrite them with
//
//	go test ./docs -update
package docs_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/python/interpreter"
	"github.com/sqlgate/sqlgate/validator"
)

const marker = "<!-- The rest of this page is generated: go test ./docs -update -->\n"

var update = flag.Bool("update", false, "rewrite the generated parts")

func keepCurrent(t *testing.T, page, generated string) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	written, old, found := strings.Cut(string(text), marker)
	switch {
	case !found:
		t.Fatalf("%s lacks the line %s", page, marker)
	case *update:
		if err := os.WriteFile(page, []byte(written+marker+generated), 0o644); err != nil {
			t.Fatal(err)
		}
	case old != generated:
		t.Errorf("%s is out of date; run: go test ./docs -update", page)
	}
}

func row(w *strings.Builder, cells ...string) {
	for _, cell := range cells {
		w.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	w.WriteString("|\n")
}

// plain keeps text that is not Markdown from being read as such.
func plain(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", "&lt;", "$", `\$`, "`", "\\`").Replace(text)
}

func code(text string) string { return "`" + text + "`" }

func TestPolicyReference(t *testing.T) {
	var messages, tables strings.Builder
	seen := map[validator.Category]bool{}
	lifts := map[validator.Level]string{validator.Fixed: "never", validator.Optional: "your profile", validator.Taught: "`extended`", validator.Tooling: "`app`"}
	for _, e := range all.Engines() {
		fmt.Fprintf(&tables, "\n## %s\n\n| Rule | Category | Covers | Hint | Lifted by |\n|---|---|---|---|---|\n", e.Name())
		for _, r := range e.Rules.Rules {
			category := string(r.Category)
			if r.Message != "" {
				category += ": “" + plain(r.Message) + "”"
			} else if !seen[r.Category] {
				seen[r.Category] = true
				row(&messages, category, r.Category.Message())
			}
			row(&tables, code(r.ID), category, plain(r.Covers), plain(r.Hint), lifts[r.Level])
		}
		commands := func(title string, names []string) {
			if len(names) > 0 {
				fmt.Fprintf(&tables, "\n%s (%d): `%s`\n", title, len(names), strings.Join(names, "` `"))
			}
		}
		commands("Allowed commands", e.Rules.Commands)
		commands("Added by `extended`", e.Rules.ExtendedCommands)
		commands("Added by `app`", e.Rules.AppCommands)
		commands("Your profile can also allow", e.Rules.OptionalCommands)
	}
	tables.WriteString("\n## python\n\nNo profile lifts these rules of `run_code`.\n\n| Rule | Message | Hint |\n|---|---|---|\n")
	for _, r := range interpreter.Refusals() {
		row(&tables, code(r.Rule), strings.ReplaceAll(plain(r.Message), "_", `\_`), strings.ReplaceAll(plain(r.Hint), "_", `\_`))
	}
	keepCurrent(t, "rules.md", "\n## Messages\n\n| Category | A refusal begins with |\n|---|---|\n"+messages.String()+tables.String())
}

func TestConfigurationReference(t *testing.T) {
	var gate, limits strings.Builder
	for _, s := range config.Settings() {
		table := &gate
		if s.PerProfile {
			table = &limits
		}
		row(table, code(s.Key), strings.TrimPrefix(code(cmp.Or(s.Default, " ")), "` `"), s.Help)
	}
	const header = "| Key | Default | Meaning |\n|---|---|---|\n"
	keepCurrent(t, "configuration.md", "\n## Limits\n\nA profile can override each of these.\n\n"+header+limits.String()+"\n## The gate\n\n"+header+gate.String())
}

func TestLinksLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob("*.md")
	nested, _ := filepath.Glob("*/*.md")
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range append(append(top, nested...), "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
