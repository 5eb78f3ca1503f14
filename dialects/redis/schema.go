package redis

import (
	"context"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/internal/redistext"
	"github.com/sqlgate/sqlgate/proxy"
)

var errEnough = errors.New("enough keys")

// Schema lists keys and their types. If it is truncated, it holds the keys that SCAN gave first.
func (*instance) Schema(ctx context.Context, link *proxy.Link, limit int) (query.Schema, error) {
	kinds := map[string]string{}
	room := maxOwnReply
	err := visit(ctx, link, func(c *conn) error {
		return c.scan(func(keys []string) error {
			types, err := c.each(keys, func(key string) []string { return []string{"TYPE", key} })
			for i, kind := range types {
				key := keys[i]
				if kind.Text == "none" || kinds[key] != "" {
					continue
				}
				if room -= len(key); len(kinds) == limit || room < 0 {
					return errEnough
				}
				kinds[key] = kind.Text
			}
			return err
		})
	})
	schema := query.Schema{Objects: []query.Object{}, Truncated: errors.Is(err, errEnough) || errors.Is(err, redistext.ErrReplyTooLarge)}
	if err != nil && !schema.Truncated {
		return schema, err
	}
	for _, key := range slices.Sorted(maps.Keys(kinds)) {
		object := query.Object{Name: key, Kind: kinds[key], Query: readAll(kinds[key], redistext.Quote(key))}
		if !utf8.ValidString(key) {
			object.Name = redistext.Quote(key)
		}
		schema.Objects = append(schema.Objects, object)
	}
	return schema, nil
}

func readAll(kind, key string) string {
	switch kind {
	case "hash":
		return "HGETALL " + key
	case "list":
		return "LRANGE " + key + " 0 -1"
	case "set":
		return "SMEMBERS " + key
	case "zset":
		return "ZRANGE " + key + " 0 -1 WITHSCORES"
	case "stream":
		return "XRANGE " + key + " - +"
	default:
		return "GET " + key
	}
}
