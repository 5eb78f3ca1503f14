package names_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/sqlgate/sqlgate/internal/names"
)

func TestANameIsFoundAsPeopleTypeIt(t *testing.T) {
	for name, typed := range map[string]string{
		"Grace García": "garcia, GRACE", "İpek Yıldız": "ipek yildiz", "Straße": "STRASSE", "GROẞ": "gross", "Søren Æbelø": "soren aebelo",
		"Łukasz": "lukasz", "Đặng": "dang", "O’Neil": "o'neil", "ΟΔΥΣΣΈΑΣ": "οδυσσεας", "ｌｅａｒｎｅｒ": "learner", "Zo\u200bë": "zoe",
	} {
		for _, pair := range [][2]string{{typed, name}, {name, typed}, {norm.NFD.String(name), name}} {
			if !names.NewSearch(pair[0]).Matches("learner-01", pair[1]) {
				t.Errorf("%q does not find %q", pair[0], pair[1])
			}
		}
		if names.NewSearch(typed + " x").Matches(name) {
			t.Errorf("%q is found with a word that it lacks", name)
		}
	}
	if names.NewSearch("ab").Matches("a", "b") {
		t.Error("a word is found across two texts")
	}
}

func checkFindsItself(t interface{ Fatalf(string, ...any) }, text string) {
	if !names.NewSearch(text).Matches("learner-01", text) {
		t.Fatalf("%q does not find itself", text)
	}
}

func TestEveryTextFindsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkFindsItself(t, rapid.String().Draw(t, "text")) })
}

func FuzzSearch(f *testing.F) {
	f.Add("İpek, Garci\u0301a")
	f.Fuzz(func(t *testing.T, text string) { checkFindsItself(t, text) })
}

func TestNumbersSortByValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOf(rapid.IntRange(0, 20_000)).Draw(t, "numbers")
		format := rapid.SampledFrom([]string{"%d", "learner-%d", "s%03d", "learner-%d@course.example"}).Draw(t, "format")
		names.Sort(numbers, func(n int) string { return fmt.Sprintf(format, n) })
		if !slices.IsSorted(numbers) {
			t.Fatalf("got %v", numbers)
		}
	})
}

func TestLettersSortBeforeAccentsAndCase(t *testing.T) {
	list := strings.Fields("Zoe émile Adam eve")
	names.Sort(list, func(name string) string { return name })
	if got := strings.Join(list, " "); got != "Adam émile eve Zoe" {
		t.Errorf("got %s", got)
	}
}
