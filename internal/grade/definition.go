package grade

import (
	"slices"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
)

// definition lists an object's columns and keys in words, sorted.
func definition(o query.Object) []string {
	var parts []string
	for _, column := range o.Columns {
		part := "column " + column.Name + " " + column.Type
		if !column.Nullable {
			part += " not null"
		}
		parts = append(parts, strings.ToLower(part))
	}
	for _, key := range o.Keys {
		part := key.Kind + " " + listed(key.Columns)
		if key.References != "" {
			part += " to " + key.References + " " + listed(key.ReferencedColumns)
		}
		parts = append(parts, strings.ToLower(part))
	}
	slices.Sort(parts)
	return parts
}

// redefines reports whether the solution changed a table's definition in a way
// that neither its rows nor its column names would show.
func (c change) redefines(after query.Object) bool {
	before, existed := c.before.find(after.Name)
	sameNames := slices.EqualFunc(before.Columns, after.Columns, func(a, b query.Field) bool { return a.Name == b.Name })
	return existed && after.Kind == "table" && sameNames && !slices.Equal(definition(before), definition(after))
}

// compareLifetimes takes seconds, or 0 for ever. The two were read at different
// moments, which are less than apart from each other.
func compareLifetimes(subject string, want, got int64, apart time.Duration) *Verdict {
	switch {
	case want == 0 && got != 0:
		return wrong(WrongData, "%s should not expire.", subject)
	case want != 0 && got == 0:
		return wrong(WrongData, "%s should expire, but does not.", subject)
	case max(want-got, got-want) > 1+int64(apart/time.Second):
		return wrong(WrongData, "%s should expire in about %d seconds, not %d.", subject, want, got)
	}
	return nil
}

func compareDefinitions(subject string, want, got query.Object) *Verdict {
	var missing []string
	extra := definition(got)
	for _, part := range definition(want) {
		if i, found := slices.BinarySearch(extra, part); found {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, part)
		}
	}
	switch {
	case len(missing) > 0:
		return wrong(WrongData, "%s should have: %s.", subject, shortened(strings.Join(missing, "; "), maxList))
	case len(extra) > 0:
		return wrong(WrongData, "%s should not have: %s.", subject, shortened(strings.Join(extra, "; "), maxList))
	}
	return nil
}
