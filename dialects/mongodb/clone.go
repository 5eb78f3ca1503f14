package mongodb

import (
	"cmp"
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// A copier reads one database and writes another, on one connection.
type copier struct {
	source shell
	target string
}

// clone copies a database's collections with their options and indexes, and its views. A learner may
// have written those, so it works as the copy's own user, who may read the source until the next Grant.
// A reset takes two such copies, the undo and the dataset, so the warm pool cannot speed it up: MongoDB cannot rename
// a database, and renameCollection between two takes as long as a copy. The server turns a top-level Timestamp(0, 0)
// into the current time.
func (m *instance) clone(ctx context.Context, s *server, from, to sandbox.Database) error {
	err := s.ensureRole(ctx, to, []string{"createCollection", "convertToCapped", "createIndex", "dropIndex", "insert", "remove", "bypassDocumentValidation"})
	if err != nil {
		return err
	}
	if err := s.ensureUser(ctx, to, unjournaled(), doc("role", "read", "db", from.Name)); err != nil {
		return err
	}
	return m.asAccount(ctx, to, func(c *client) error {
		copier := copier{shell{client: c, database: from.Name}, to.Name}
		definitions, err := copier.source.definitions()
		if err != nil {
			return err
		}
		for _, d := range definitions {
			if err := copier.collection(d); err != nil {
				return fmt.Errorf("%s: %w", d.name, err)
			}
		}
		return nil
	})
}

// CheckRoom stops snapshots where new sandboxes stop, which leaves files for the copy that a reset needs.
func (m *instance) CheckRoom(ctx context.Context, db sandbox.Database) error {
	s, err := m.servers.Named(db.Upstream)
	if err != nil {
		return err
	}
	if used, limit := s.countFiles(ctx); limit > 0 && 100*used/limit >= noNewSandboxes {
		return fmt.Errorf("%w: mongod needs %d of its %d open files", sandbox.ErrNoRoom, used, limit)
	}
	return nil
}

// asAccount runs f on a connection of db's own user, which is closed if ctx ends first.
func (m *instance) asAccount(ctx context.Context, db sandbox.Database, f func(*client) error) error {
	c, err := m.connect(ctx, db)
	if err != nil {
		return err
	}
	defer c.Close()
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	if err := f(c); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

func (c copier) write(database string, command ...any) error {
	_, err := c.source.client.run(database, append(command, "writeConcern", unjournaled())...)
	return err
}

func (c copier) collection(d definition) error {
	// $out makes a plain collection by itself, and keeps the options of one that it replaces.
	if len(d.options) > 0 {
		create := []any{"create", d.name}
		for _, option := range d.options {
			create = append(create, option.Key(), raw(option.Value()))
		}
		if err := c.write(c.target, create...); err != nil || d.kind == viewKind {
			return err
		}
	}
	if d.kind == timeSeriesKind { // It comes with an index, which the source may have lost or renamed.
		if err := c.write(c.target, "dropIndexes", d.name, "index", "*"); err != nil {
			return err
		}
	}
	var err error
	if d.kind == timeSeriesKind || d.options.has("capped") {
		err = c.documents(d.name)
	} else {
		out := bson.A{doc("$out", doc("db", c.target, "coll", d.name))}
		err = c.write(c.source.database, "aggregate", d.name, "pipeline", out, "cursor", doc(), "bypassDocumentValidation", true)
	}
	if err != nil || len(d.indexes) == 0 {
		return err
	}
	return c.indexes(d)
}

// documents is for the collections that $out cannot replace.
func (c copier) documents(collection string) error {
	var batch []bson.Raw
	size := 0
	flush := func() error {
		if len(batch) == 0 {
			return nil
		}
		documents := batch
		batch, size = nil, 0
		return c.write(c.target, "insert", collection, "documents", documents, "bypassDocumentValidation", true)
	}
	err := c.source.documents(doc("find", collection), func(v bsoncore.Value) (err error) {
		if size+len(v.Data) > batchBytes {
			err = flush()
		}
		batch, size = append(batch, v.Data), size+len(v.Data)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

func (c copier) indexes(d definition) error {
	var indexes []bson.Raw
	for _, index := range d.indexes {
		indexes = append(indexes, index.document().Data)
	}
	create := []any{"createIndexes", d.name, "indexes", indexes}
	if c.source.replicaSet {
		// Otherwise each build waits for the members' votes to reach the disk. A standalone rejects the option.
		create = append(create, "commitQuorum", 0)
	}
	return c.write(c.target, create...)
}
