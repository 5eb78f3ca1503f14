package sandbox

import (
	"io/fs"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkPath holds an accepted path to the standard library's idea of a local one.
func checkPath(t interface{ Fatalf(string, ...any) }, written string) {
	name, err := CleanPath(written)
	if err != nil || name == "" {
		return
	}
	if !fs.ValidPath(name) || strings.Contains("/"+name, "/.") || strings.Contains(name, `\`) || len(name) > maxPath {
		t.Fatalf("%q was accepted as %q", written, name)
	}
	if again, err := CleanPath(name); again != name {
		t.Fatalf("%q became %q, and then %q (%v)", written, name, again, err)
	}
}

func TestAcceptedPathsStayInside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkPath(t, rapid.StringMatching(`(\.|\.\.|/|\\|a|é| |~|C:){0,8}`).Draw(t, "path"))
	})
}

func FuzzCleanPath(f *testing.F) {
	for _, seed := range []string{"week1/joins.sql", `.\a\..\b`, "./C:/a", " / a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) { checkPath(t, written) })
}
