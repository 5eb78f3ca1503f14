package main

import (
	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
)

// engines lists the engines, in the order in which they are shown.
func engines() []engine.Definition {
	return []engine.Definition{
		sqlite.Engine(),
	}
}
