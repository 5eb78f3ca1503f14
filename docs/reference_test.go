// Package docs_test keeps the generated parts of the manual current. Rewrite them with
//
//	go test ./docs -update
package docs_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/internal/engine/all"
	"github.com/sqlgate/sqlgate/internal/http/api"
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

// An operation is what the manual shows of a route.
type operation struct {
	Summary, Description string
	// Security has one member for each kind of token.
	Security []map[string][]string
}

type openAPI struct {
	Info  struct{ Description string }
	Paths map[string]map[string]operation
}

func servedDocument(t *testing.T) (document openAPI) {
	handler, err := api.New(api.Options{Config: func() *config.Config { return &config.Config{} }})
	if err != nil {
		t.Fatal(err)
	}
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/openapi.json", nil))
	if err := json.Unmarshal(answer.Body.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func TestTheManualListsEveryRoute(t *testing.T) {
	document := servedDocument(t)
	var table, details strings.Builder
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(document.Paths[path])) {
			op, route := document.Paths[path][method], code(strings.ToUpper(method)+" "+path)
			var tokens []string
			for _, scheme := range op.Security {
				tokens = slices.AppendSeq(tokens, maps.Keys(scheme))
			}
			row(&table, route, strings.Join(tokens, ", "), plain(op.Summary))
			if op.Description != "" {
				fmt.Fprintf(&details, "\n### %s\n\n%s\n", route, plain(op.Description))
			}
		}
	}
	const header = "\n\n## All routes\n\n| Route | Tokens | What it does |\n|---|---|---|\n"
	keepCurrent(t, "routes.md", "\n"+document.Info.Description+header+table.String()+"\n## Details\n"+details.String())
}

// anchors returns those that GitHub gives to a page's headings.
func anchors(page []byte) (found []string) {
	prose := regexp.MustCompile("(?s)```.*?```").ReplaceAll(page, nil)
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllSubmatch(prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(string(heading[1])), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	top, _ := filepath.Glob("*.md")
	nested, _ := filepath.Glob("*/*.md")
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range slices.Concat(top, nested, []string{"../README.md"}) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page))), match[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" {
				linked, err := os.ReadFile(target)
				if err != nil || !slices.Contains(anchors(linked), anchor) {
					t.Errorf("%s: %s has no heading #%s", page, target, anchor)
				}
			}
		}
	}
}
