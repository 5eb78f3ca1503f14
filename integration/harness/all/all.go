// Package all lists every engine, for the suites that run on all of them.
package all

import (
	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
)

// Engines returns the five engines.
func Engines() []engine.Definition {
	return []engine.Definition{
		sqlite.Engine(),
	}
}
