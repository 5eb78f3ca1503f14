package grade

import (
	"slices"
	"strings"
)

const (
	// maxArrangements bounds the column orders that are tried for one answer.
	maxArrangements = 120
	// maxGuessedColumns bounds the columns that are told apart by their values alone.
	maxGuessedColumns = 32
)

// byName returns, for each wanted name, its index among got, if the two have the same names.
func byName(want, got []string) ([]int, bool) {
	var order []int
	taken := make([]bool, len(got))
	for _, name := range want {
		for i := range got {
			if !taken[i] && strings.EqualFold(got[i], name) {
				order, taken[i] = append(order, i), true
				break
			}
		}
	}
	return order, len(order) == len(want) && len(order) == len(got)
}

// arrangements lists the orders of actual's columns that could make it expected, the
// likeliest first. There is always one.
func (m *matcher) arrangements(expected, actual table) [][]int {
	var orders [][]int
	if order, ok := byName(expected.columns, actual.columns); ok {
		orders = append(orders, order)
	}
	width := len(expected.columns)
	if width <= maxGuessedColumns {
		choices := m.likeColumns(expected, actual)
		// Columns that have no twin can make the search long without a find.
		steps := 100 * maxArrangements
		var extend func(order []int)
		extend = func(order []int) {
			if len(order) == width {
				orders = append(orders, slices.Clone(order))
				return
			}
			for _, column := range choices[len(order)] {
				if steps--; steps > 0 && len(orders) < maxArrangements && !slices.Contains(order, column) {
					extend(append(order, column))
				}
			}
		}
		extend(nil)
	}
	asGiven, _ := byName(actual.columns, actual.columns)
	return append(orders, asGiven)
}

// likeColumns returns, for each expected column, the actual ones that share the most values with it.
func (m *matcher) likeColumns(expected, actual table) [][]int {
	got := make([][]row, len(actual.columns))
	for j := range got {
		got[j] = actual.project([]int{j}).rows
	}
	choices := make([][]int, len(expected.columns))
	for i := range choices {
		want, fewest := expected.project([]int{i}).rows, len(expected.rows)
		for j := range got {
			missing, _ := m.difference(want, got[j])
			if len(missing) < fewest {
				choices[i], fewest = nil, len(missing)
			}
			if len(missing) == fewest {
				choices[i] = append(choices[i], j)
			}
		}
	}
	return choices
}
