package main

import (
	"github.com/sqlgate/sqlgate/dialects/mariadb"
	"github.com/sqlgate/sqlgate/dialects/mongodb"
	"github.com/sqlgate/sqlgate/dialects/postgres"
	"github.com/sqlgate/sqlgate/dialects/redis"
	"github.com/sqlgate/sqlgate/dialects/sqlite"
	"github.com/sqlgate/sqlgate/internal/engine"
)

// engines lists the engines, in the order in which they are shown.
func engines() []engine.Definition {
	return []engine.Definition{
		postgres.Engine(),
		mariadb.Engine(),
		redis.Engine(),
		mongodb.Engine(),
		sqlite.Engine(),
	}
}
