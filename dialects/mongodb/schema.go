package mongodb

import (
	"cmp"
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/sqlgate/sqlgate/internal/mongotext"
	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

func (m *instance) Schema(ctx context.Context, link *proxy.Link, limit int) (schema query.Schema, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() {
		if denial := link.Denial(); err != nil && denial != nil {
			err = denial
		}
	}()
	c, err := enter(ctx, link)
	if err != nil {
		return schema, err
	}
	database := link.Sandbox.Database.Name
	command, err := bson.Marshal(doc("listCollections", 1, "nameOnly", true, "filter", notSystem(), "$db", database))
	if err != nil {
		return schema, err
	}
	schema.Objects = []query.Object{}
	_, err = shell{conn: c, database: database}.each(command, maxServerMessage, func(v bsoncore.Value) bool {
		object := query.Object{Kind: "collection"}
		object.Name, _ = v.Document().Lookup("name").StringValueOK()
		if kind, _ := v.Document().Lookup("type").StringValueOK(); kind == "view" {
			object.Kind = kind
		}
		object.Query = "db.getCollection(" + mongotext.Quote(object.Name) + ").find()"
		schema.Objects = append(schema.Objects, object)
		return true
	})
	slices.SortFunc(schema.Objects, func(a, b query.Object) int { return cmp.Compare(a.Name, b.Name) })
	if schema.Truncated = len(schema.Objects) > limit; schema.Truncated {
		schema.Objects = schema.Objects[:limit]
	}
	return schema, err
}
