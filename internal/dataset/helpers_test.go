package dataset_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sqlgate/sqlgate/internal/dataset"
)

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write makes the files under dir. Content of the form "-> target" makes a link.
func (f files) write(dir string) string {
	for name, content := range f {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink && err == nil && strings.Contains(name, "link") {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		must(0, err)
	}
	return dir
}

func open(t testing.TB, f files, options dataset.Options, entries ...string) *dataset.Source {
	t.Helper()
	source, err := dataset.Open(f.write(t.TempDir()), entries, options, dataset.Events{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return source
}

// loaded is a table with all of its rows.
type loaded struct {
	*dataset.Table
	rows [][]dataset.Cell
}

func load(source *dataset.Source) (all []loaded, err error) {
	for _, f := range source.Files() {
		tables, err := source.Tables(f)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			l := loaded{Table: table}
			for row, err := range table.Rows() {
				if err != nil {
					return nil, err
				}
				l.rows = append(l.rows, row.Cells)
			}
			all = append(all, l)
		}
	}
	return all, nil
}

// loadText reads one file's content as tables, using dir over and over.
func loadText(dir, name, content string, options dataset.Options) ([]loaded, []string, error) {
	source, err := dataset.Open(files{name: content}.write(dir), []string{name}, options, dataset.Events{})
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	tables, err := load(source)
	return tables, source.Notes(), err
}

func (l loaded) header() string {
	var columns []string
	for _, c := range l.Columns {
		columns = append(columns, fmt.Sprint(c.Name, ":", c.Type))
	}
	return strings.Join(columns, " ")
}

// String gives the table as "a:integer b:string / 1|x / 2|∅".
func (l loaded) String() string {
	lines := []string{l.header()}
	for _, row := range l.rows {
		var cells []string
		for _, cell := range row {
			if cell.Null {
				cell.Text = "∅"
			}
			cells = append(cells, cell.Text)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " / ")
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func names(source *dataset.Source) string {
	var all []string
	for _, f := range source.Files() {
		all = append(all, f.Name)
	}
	return strings.Join(all, " ")
}
