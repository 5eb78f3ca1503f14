package mariadb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode/utf8"

	syntax "github.com/sqlgate/sqlgate/internal/syntax/mariadb"
)

// mendConstants puts right the defaults and the members of ENUM and SET in a table's definition. SHOW CREATE
// TABLE prints "?" for a character of four bytes, such as an emoji, and a binary string as its raw bytes.
// The "?" stays in the default of a NOT NULL column of an empty table, which no query can show.
func (t *table) mendConstants(ctx context.Context, conn *sql.Conn, database string) error {
	for _, c := range t.columns {
		start := "\n  " + syntax.QuoteName(c.name) + " "
		head, rest, _ := strings.Cut(t.text, start)
		line, tail, _ := strings.Cut(rest, "\n")
		if utf8.ValidString(line) && !strings.Contains(line, "?") {
			continue
		}
		line, err := mendColumn(ctx, conn, t.in(database), c, line)
		if err != nil {
			return fmt.Errorf("column %q of the %s: %w", c.name, t.object, err)
		}
		t.text = head + start + line + "\n" + tail
	}
	return nil
}

func mendColumn(ctx context.Context, conn *sql.Conn, table string, c column, line string) (string, error) {
	var out strings.Builder
	var mode syntax.Mode
	var before syntax.Token
	name, copied := syntax.QuoteName(c.name), 0
	members, inMembers := map[string]string{}, c.dataType == "enum" || c.dataType == "set"
	l := syntax.NewLexer(line, mode)
	for t := l.Next(); t.Kind != syntax.End; before, t = t, l.Next() {
		inMembers = inMembers && !t.IsSymbol(')')
		if t.Kind != syntax.String || !inMembers && !before.Is("DEFAULT") {
			continue
		}
		shown := mode.Value(t)
		value := sql.NullString{String: shown, Valid: true}
		var err error
		switch {
		case inMembers: // A variable of the column's type turns a member's number into its text.
			number := uint64(len(members) + 1)
			if c.dataType == "set" {
				number = 1 << len(members)
			}
			err = conn.QueryRowContext(ctx, fmt.Sprintf("BEGIN NOT ATOMIC DECLARE v TYPE OF %s.%s DEFAULT %d; SELECT v; END", table, name, number)).Scan(&value)
			members[shown] = value.String
		case c.dataType == "enum":
			value.String = members[shown]
		case c.dataType == "set":
			parts := strings.Split(shown, ",")
			for i, part := range parts {
				parts[i] = members[part]
			}
			value.String = strings.Join(parts, ",")
		case c.dataType == "char", c.dataType == "varchar": // This gives NULL for a NOT NULL column of an empty table.
			err = conn.QueryRowContext(ctx, fmt.Sprintf("SELECT DEFAULT(t.%s) FROM (SELECT 1) one LEFT JOIN %s t ON TRUE LIMIT 1", name, table)).Scan(&value)
		}
		if err != nil {
			return "", err
		}
		if value.Valid {
			out.WriteString(line[copied:t.Offset] + literal(value, ""))
			copied = t.End()
		}
	}
	return out.String() + line[copied:], nil
}
