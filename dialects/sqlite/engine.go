// Package sqlite serves SQLite sandboxes from inside the gate. There is no
// server and no listener: a request lays the sandbox's changed pages over those
// of its dataset, runs, and saves the changed pages again before it is answered.
package sqlite

import (
	"io"

	"github.com/sqlgate/sqlgate/config"
	"github.com/sqlgate/sqlgate/dialects/sqlite/internal/memdb"
	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/query"
	rules "github.com/sqlgate/sqlgate/validator/sqlite"
)

// Engine returns the SQLite engine.
func Engine() engine.Definition {
	return engine.Definition{
		Engine:   config.Engine{Rules: rules.Table()},
		Check:    rules.Check,
		Split:    splitText,
		Order:    func(text string, columns int) query.Order { return read(text).Order(columns, " COLLATE BINARY") },
		Writes:   writes,
		Volatile: func(text string) string { return read(text).Volatile() },
		SQL:      dialect(),
		Open:     open,
	}
}

// cacheSize bounds the bytes of the sandboxes that are kept open.
const cacheSize = 32 << 20

type instance struct {
	engine.Options
	locks writeLocks
	held  heldMemory
	// idle keeps lasting sandboxes open between requests.
	idle  *cache[*database]
	bases bases
}

func open(options engine.Options) (engine.Instance, error) {
	return &instance{
		Options: options,
		locks:   writeLocks{byName: map[string]*writeLock{}},
		held:    heldMemory{byConn: map[*conn]int64{}},
		idle:    newCache(cacheSize, (*database).Close),
		bases:   bases{byName: map[string]*io.SectionReader{}},
	}, nil
}

// Close has nothing to save, since every write was saved before it was answered.
func (in *instance) Close() {
	in.idle.close()
	in.bases.keepOnly(nil)
}

func (in *instance) memoryLimits(limits *config.Limits) memdb.Limits {
	return memdb.Limits{Memory: limits.MaxSQLiteMemory, Storage: limits.MaxStorage, TempDir: in.TempDir}
}
