package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An entry is a key of the config file with its value.
type entry struct {
	file string
	line int
	// name is the key alone, and path the key with those above it.
	name, path string
	value      ast.Node
}

func (e entry) origin() string { return fmt.Sprintf("%s:%d: %s", e.file, e.line, e.path) }

func (e entry) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", e.origin(), fmt.Errorf(format, args...))
}

// key is the entry's name as settings spell it.
func (e entry) key() string { return strings.ReplaceAll(strings.ToLower(e.name), "-", "_") }

func (l *loader) readFile(file string, settings []Setting) error {
	data, err := os.ReadFile(file) //nolint:gosec // The operator names the file.
	if err != nil {
		return err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	err = l.readYAML(file, data, settings)
	if at := noBreakSpace.FindIndex(data); err != nil && at != nil {
		line := 1 + bytes.Count(data[:at[0]], []byte("\n"))
		return fmt.Errorf("%s:%d: a no-break space (U+00A0), as in text copied from a web page, is not a space to YAML; type a plain one", file, line)
	}
	return err
}

// Slips that the parser reports in its own terms, or takes for part of a key.
var (
	noBreakSpace = regexp.MustCompile(`(?m)^[ -]*(([\w.-]+:)?\x{a0}|\w+\x{a0}:)`)
	tightColon   = regexp.MustCompile(`^[\w.-]+:[^\s/]`)
	bareStar     = regexp.MustCompile(`[:\[,-] *\* *($|[\],#])`)
)

// syntaxError leaves out the library's own text, which quotes nearby lines that may hold a password.
func syntaxError(file string, data []byte, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return fmt.Errorf("%s: %s", file, yaml.FormatError(err, false, false))
	}
	line, cause := syntax.GetToken().Position.Line, syntax.GetMessage()
	for i, text := range strings.Split(string(data), "\n") {
		switch text = strings.TrimSpace(text); {
		case i+1 != line:
		case tightColon.MatchString(text):
			cause = "want a space after the colon"
		case bareStar.MatchString(text):
			cause = `want quotes around the star: "*"`
		}
	}
	return fmt.Errorf("%s:%d: %s", file, line, cause)
}

func (l *loader) readYAML(file string, data []byte, settings []Setting) error {
	parsed, err := parser.ParseBytes(data, 0)
	if err != nil {
		return syntaxError(file, data, err)
	}
	for _, doc := range parsed.Docs {
		entries, err := entry{file: file, line: 1, path: "the file", value: doc.Body}.children("")
		if err != nil {
			return err
		}
		for _, e := range entries {
			if err := l.readEntry(e, settings); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) readEntry(e entry, settings []Setting) error {
	if e.key() == "profiles" {
		return l.readProfiles(e)
	}
	s, values, err := e.setting(settings)
	if err != nil {
		return err
	}
	return l.apply(s, e.origin(), values)
}

func (e entry) setting(settings []Setting) (Setting, []string, error) {
	i := slices.IndexFunc(settings, func(s Setting) bool { return s.Key == e.key() })
	if i < 0 {
		return Setting{}, nil, e.errorf("not a setting here; `sqlgate serve --help` lists them")
	}
	values, err := e.values()
	return settings[i], values, err
}

// children returns the entries of a mapping; their paths start with prefix.
func (e entry) children(prefix string) ([]entry, error) {
	if e.value == nil || e.value.Type() == ast.NullType {
		return nil, nil
	}
	mapping, ok := e.value.(*ast.MappingNode)
	if !ok {
		return nil, e.errorf(`want lines of "key: value"`)
	}
	var entries []entry
	lines := map[string]int{}
	for _, pair := range mapping.Values {
		key := pair.Key.GetToken()
		child := entry{e.file, key.Position.Line, key.Value, prefix + key.Value, pair.Value}
		if line, twice := lines[child.key()]; twice {
			return nil, child.errorf("already set on line %d", line)
		}
		lines[child.key()] = child.line
		entries = append(entries, child)
	}
	return entries, nil
}

// values flattens a scalar, a list of scalars, or a mapping, which becomes "key=value" items.
func (e entry) values() ([]string, error) {
	var values []string
	switch node := e.value.(type) {
	case *ast.SequenceNode:
		for _, item := range node.Values {
			value, err := e.scalar(item)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	case *ast.MappingNode:
		for _, pair := range node.Values {
			value, err := e.scalar(pair.Value)
			if err != nil {
				return nil, err
			}
			values = append(values, pair.Key.GetToken().Value+"="+value)
		}
	default:
		value, err := e.scalar(node)
		return []string{value}, err
	}
	return values, nil
}

func (e entry) scalar(node ast.Node) (string, error) {
	switch node := node.(type) {
	case *ast.NullNode:
		return "", nil
	case *ast.LiteralNode:
		return node.Value.Value, nil
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return node.GetToken().Value, nil
	}
	return "", e.errorf("want a plain value, without nesting, tags or anchors")
}
