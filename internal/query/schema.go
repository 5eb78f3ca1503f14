package query

// A Schema lists what a sandbox holds, sorted by name.
type Schema struct {
	Objects []Object `json:"objects"`
	// Truncated is set if there are more objects than the budget's rows.
	Truncated bool `json:"truncated"`
}

// An Object is a table, a view, a collection or a Redis key.
type Object struct {
	// Name includes the schema where that is not the default one.
	Name string `json:"name"`
	// Kind is "table", "view", "collection", or a Redis type such as "hash".
	Kind    string  `json:"kind"`
	Columns []Field `json:"columns,omitempty"`
	Keys    []Key   `json:"keys,omitempty"`
	// TTLSeconds is how long a Redis key has left, rounded up, if it expires.
	TTLSeconds int64 `json:"ttl_seconds,omitempty"`
	// Query is one statement that reads the whole object under the default profile.
	Query string `json:"query"`
}

// A Field is a column of a table or view.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
}

// A Key is a constraint or an index.
type Key struct {
	Kind    string   `json:"kind" enum:"primary,unique,foreign,index"`
	Columns []string `json:"columns"`
	// References and ReferencedColumns are the target of a foreign key.
	References        string   `json:"references,omitempty"`
	ReferencedColumns []string `json:"referenced_columns,omitempty"`
}
