// Package names searches, sorts and pages lists of people and things by their names, as a reader expects.
package names

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// Sort puts items in the natural order of their names: week-9 before week-10, and Émile
// before Zoe. Items of one name keep their order.
func Sort[T any](items []T, name func(T) string) {
	type entry struct {
		key   []byte
		name  string
		place int
	}
	// Comparing keys takes a fraction of the time of collating each pair.
	collator, entries := collate.New(language.Und), make([]entry, len(items))
	var keys collate.Buffer
	for i, item := range items {
		entries[i] = entry{collator.KeyFromString(&keys, withLengths(name(item))), name(item), i}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.name, b.name), a.place-b.place)
	})
	unsorted := slices.Clone(items)
	for i, e := range entries {
		items[i] = unsorted[e.place]
	}
}

var number = regexp.MustCompile(`[0-9]+`)

// withLengths puts each number's count of digits before it, so that numbers collate by value.
// collate.Numeric would put learner-0@course.example after learner-9@course.example.
func withLengths(name string) string {
	return number.ReplaceAllStringFunc(name, func(digits string) string {
		digits = strings.TrimLeft(digits, "0")
		return fmt.Sprintf("%03d%s", len(digits), digits)
	})
}
