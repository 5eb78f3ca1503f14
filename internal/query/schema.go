package query

import (
	"cmp"
	"slices"
	"strings"
)

// A Schema lists what a sandbox holds, sorted by name.
type Schema struct {
	Objects      []Object      `json:"objects"`
	Declarations []Declaration `json:"declarations,omitempty" doc:"Sorted by kind, name and signature."`
	Truncated    bool          `json:"truncated" doc:"Whether there are more objects or declarations than max_http_rows."`
}

// Declare sorts the declarations, and keeps as many as the limit allows.
func (s *Schema) Declare(declarations []Declaration, limit int) {
	slices.SortFunc(declarations, func(a, b Declaration) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Signature, b.Signature))
	})
	s.Declarations = declarations[:min(limit, len(declarations))]
	s.Truncated = s.Truncated || len(declarations) > limit
}

// An Object is a table, a view, a collection or a Redis key.
type Object struct {
	Name       string            `json:"name" doc:"It includes the schema where that is not the default one."`
	Kind       string            `json:"kind" doc:"One of table, view, collection, or a Redis type such as hash."`
	Columns    []Field           `json:"columns,omitempty"`
	Keys       []Key             `json:"keys,omitempty"`
	Checks     []CheckConstraint `json:"checks,omitempty"`
	Triggers   []Trigger         `json:"triggers,omitempty"`
	TTLSeconds int64             `json:"ttl_seconds,omitempty" doc:"How long a Redis key has left, rounded up, if it expires."`
	Query      string            `json:"query" doc:"One statement that reads the whole object under the default profile."`
	Definition string            `json:"definition,omitempty" doc:"A view's own query, as one statement that runs in this database."`
	Derived    bool              `json:"derived,omitempty" doc:"Whether the server stores the rows from another object's: a materialized view, or a partition. Rows cannot be put into it freely."`
	Options    []Option          `json:"options,omitempty" doc:"The settings that change what it takes or shows, such as a collection's validator or a table's partitioning. Each is a name and a value in a spelling of its own, and they are sorted."`
	// Quoted is the name as SQL has to write it.
	Quoted string `json:"-"`
}

// A Field is a column of a table or view.
type Field struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Nullable  bool   `json:"nullable"`
	Default   string `json:"default,omitempty" doc:"An SQL expression. It is empty for NULL, and for an auto or a generated column."`
	OnUpdate  string `json:"on_update,omitempty" doc:"The expression that MariaDB gives the column whenever its row changes."`
	Auto      bool   `json:"auto,omitempty" doc:"Whether a counter numbers new rows: serial, an identity, AUTO_INCREMENT or AUTOINCREMENT."`
	Generated string `json:"generated,omitempty" doc:"The SQL expression that the column is computed by."`
	// Canonical is the same text for all types that mean the same, with any collation
	// that is not the database's: a domain's base type, an enum's labels, or SQLite's affinity.
	Canonical string `json:"-"`
}

// A Key is a constraint or an index.
type Key struct {
	Kind              string   `json:"kind" enum:"primary,unique,foreign,index"`
	Name              string   `json:"name,omitempty"`
	Columns           []string `json:"columns" doc:"It holds the SQL expression for a part that is not a plain column."`
	Descending        []bool   `json:"descending,omitempty" doc:"It has an entry for each column, or none if all ascend."`
	Method            string   `json:"method,omitempty" doc:"The kind of index, in lower case. It is empty for a B-tree."`
	Where             string   `json:"where,omitempty" doc:"The SQL condition of a partial index."`
	Options           []Option `json:"options,omitempty" doc:"Its other settings that change what it does, such as deferrable, include or expireAfterSeconds. They are as an object's."`
	References        string   `json:"references,omitempty" doc:"With referenced_columns, the target of a foreign key."`
	ReferencedColumns []string `json:"referenced_columns,omitempty"`
	OnDelete          string   `json:"on_delete,omitempty" enum:"cascade,set null,set default" doc:"Like on_update, a foreign key's action. It is empty if it refuses the change."`
	OnUpdate          string   `json:"on_update,omitempty" enum:"cascade,set null,set default"`
}

// Action turns a foreign key's rule, as SQL writes it, into a Key's OnDelete or OnUpdate.
func Action(rule string) string {
	if rule == "RESTRICT" || rule == "NO ACTION" {
		return ""
	}
	return strings.ToLower(rule)
}

// An Option is a setting. Value is empty for one that is only on or off.
type Option struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// A CheckConstraint is a CHECK of the table, of a column or of a column's domain.
type CheckConstraint struct {
	Name      string `json:"name,omitempty"`
	Condition string `json:"condition" doc:"An SQL expression that names the table's columns, and not the table."`
}

// A Trigger is one trigger of a table or view.
type Trigger struct {
	Name   string   `json:"name"`
	Events []string `json:"events" doc:"Some of insert, update, delete and truncate."`
}

// A Declaration is something that has a name and no rows. It is never part of an extension or of
// another object, as a column's sequence, domain or enum is, or a function that a trigger calls.
// A policy has the name of its table.
type Declaration struct {
	Kind      string `json:"kind" enum:"function,procedure,aggregate,sequence,type,schema,policy"`
	Name      string `json:"name"`
	Signature string `json:"signature,omitempty" doc:"What its users rely on, in a spelling of its own: a routine's argument and result types without their names, a sequence's start and step, or a type's parts."`
}
