// Package names searches, sorts and pages lists of people and things by their names, as a reader expects.
package names

import (
	"bytes"
	"cmp"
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
	collator, entries := collate.New(language.Und, collate.Numeric), make([]entry, len(items))
	var keys collate.Buffer
	for i, item := range items {
		entries[i] = entry{collator.KeyFromString(&keys, name(item)), name(item), i}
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
