// Package all lists the engines. Only the command and tests import it.
package all

import (
	"github.com/sqlgate/sqlgate/dialects/mariadb"
	"github.com/sqlgate/sqlgate/dialects/mongodb"
	"github.com/sqlgate/sqlgate/dialects/postgres"
	"github.com/sqlgate/sqlgate/dialects/redis"
	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
)

// Engines returns every engine, in the order in which they are shown.
func Engines() []engine.Definition {
	return []engine.Definition{
		postgres.Engine(),
		mariadb.Engine(),
		redis.Engine(),
		mongodb.Engine(),
		sqlite.Engine(),
	}
}
