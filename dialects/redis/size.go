package redis

import (
	"context"
	"errors"

	"github.com/sqlgate/sqlgate/internal/sandbox"
	"github.com/sqlgate/sqlgate/internal/wire/resp"
)

func (e *instance) Size(ctx context.Context, db sandbox.Database) (int64, error) {
	s, err := e.servers.Named(db.Upstream)
	if err != nil {
		return 0, err
	}
	return s.size(ctx, db)
}

// size adds up the keys' memory, as the server keeps no count per database.
// If there are too many keys to measure in time, the sandbox keeps its estimates, and so can count as full early.
func (s *server) size(ctx context.Context, db sandbox.Database) (size int64, err error) {
	err = s.admin(ctx, index(db), func(c *client) error {
		return c.scan(func(keys []string) error {
			n, err := usage(c, keys)
			size += n
			return err
		})
	})
	if errors.Is(err, resp.ErrReplyTooLarge) {
		return unmeasurable, nil
	}
	return size, err
}

// unmeasurable is the size of a database whose key names are too long to list. It
// counts as full, so that such names are no way round the limit.
const unmeasurable = 1 << 40

// sizeOf returns the memory of those of the words that are keys.
func (s *server) sizeOf(ctx context.Context, db sandbox.Database, words [][]byte) (size int64, err error) {
	var keys []string
	seen := map[string]bool{}
	for _, word := range words {
		if key := string(word); !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	err = s.admin(ctx, index(db), func(c *client) (err error) {
		size, err = usage(c, keys)
		return err
	})
	return size, err
}

// usage samples nothing: a few large members would hide among many small ones.
func usage(c *client, keys []string) (int64, error) {
	replies, err := c.each(keys, func(key string) []string { return []string{"MEMORY", "USAGE", key, "SAMPLES", "0"} })
	var size int64
	for _, reply := range replies {
		size += reply.Int()
	}
	return size, err
}
