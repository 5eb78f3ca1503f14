// Package all lists every engine, for the suites that run on all of them.
package all

import (
	"github.com/sqlgate/sqlgate/dialects/mariadb"
	"github.com/sqlgate/sqlgate/dialects/mongodb"
	"github.com/sqlgate/sqlgate/dialects/postgres"
	"github.com/sqlgate/sqlgate/dialects/redis"
	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
)

// Engines returns the five engines.
func Engines() []engine.Definition {
	return []engine.Definition{
		postgres.Engine(),
		mariadb.Engine(),
		redis.Engine(),
		mongodb.Engine(),
		sqlite.Engine(),
	}
}
