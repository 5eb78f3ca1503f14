package postgres

import (
	"context"
	"fmt"
	"strings"
)

// foreignKeysSQL gives, for each foreign key of a table, the statements that drop it
// and that add it again. The second carries the search path that it was written for.
const foreignKeysSQL = `SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
	format('SELECT set_config(''search_path'', %L, true); ALTER TABLE %s ADD CONSTRAINT %I %s',
		current_setting('search_path'), conrelid::regclass, conname, pg_get_constraintdef(oid))
	FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'f' AND conparentid = 0 ORDER BY oid`

// A droppedKey is a foreign key that waits for the end of the load.
type droppedKey struct {
	restore string
	blame   func(error) error // places an error at the statement that dropped it
}

// allTriggers recognizes ALTER TABLE ... DISABLE TRIGGER ALL and its ENABLE. Dumps
// use them to load tables in any order, and only a superuser may.
func allTriggers(words, text string) (table, action string) {
	if !strings.HasPrefix(words, "alter table ") {
		return "", ""
	}
	tokens := outerTokens(text)
	n := len(tokens)
	if n < 6 || !tokens[n-3].IsAny("disable", "enable") || !tokens[n-2].Is("trigger") || !tokens[n-1].Is("all") {
		return "", ""
	}
	name := tokens[2 : n-3]
	if name[0].Is("only") {
		name = name[1:]
	}
	if len(name) != 1 && (len(name) != 3 || !name[1].Is(".")) {
		return "", ""
	}
	for _, part := range name {
		table += string(part.Text)
	}
	return table, tokens[n-3].Name()
}

// switchTriggers has that effect with an owner's rights: it switches the table's own
// triggers, and takes its foreign keys away until restoreKeys.
func (l *loader) switchTriggers(ctx context.Context, table, action string, blame func(error) error) error {
	if err := l.exec(ctx, fmt.Sprintf("ALTER TABLE %s %s TRIGGER USER", table, action)); err != nil || action == "enable" {
		return err
	}
	keys := l.conn.ExecParams(ctx, foreignKeysSQL, [][]byte{[]byte(table)}, nil, nil, nil).Read()
	for _, key := range keys.Rows {
		if err := l.exec(ctx, string(key[0])); err != nil {
			return err
		}
		l.keys = append(l.keys, droppedKey{string(key[1]), blame})
	}
	return keys.Err
}

func (l *loader) restoreKeys(ctx context.Context) error {
	for _, key := range l.keys {
		if err := l.exec(ctx, key.restore); err != nil {
			return key.blame(explain(err))
		}
	}
	return nil
}
