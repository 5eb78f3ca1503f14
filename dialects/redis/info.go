package redis

import (
	"context"
	"strings"

	"github.com/sqlgate/sqlgate/internal/wire/resp"
)

// info answers INFO with what drivers look for, and nothing of the host or the neighbours.
// Inside MULTI it describes the moment at which it was queued.
func (r *requests) info(ctx context.Context, c resp.Command) error {
	var sections []string
	for _, section := range [...]struct{ name, fields string }{
		{"Server", "redis_version:" + r.upstream.version + "\r\nredis_mode:standalone\r\n"},
		{"Persistence", "loading:0\r\n"},
		{"Replication", "role:master\r\nconnected_slaves:0\r\n"},
		{"Cluster", "cluster_enabled:0\r\n"},
	} {
		if asksFor(c, section.name) {
			sections = append(sections, "# "+section.name+"\r\n"+section.fields)
		}
	}
	if asksFor(c, "Keyspace") {
		if err := r.drain(); err != nil {
			return err
		}
		line, err := r.keyspace(ctx)
		if err != nil {
			r.refuse(r.Unavailable(err))
			return nil
		}
		sections = append(sections, "# Keyspace\r\n"+line)
	}
	// The server echoes the text, which thus takes its place in a transaction too.
	echo := resp.Words("ECHO", strings.Join(sections, "\r\n"))
	r.send(echo.Append(nil), expectation{treatment: verbatim}, false)
	return nil
}

func asksFor(c resp.Command, section string) bool {
	section = strings.ToUpper(section)
	for i := 1; i < len(c); i++ {
		if c.Is(i, section) || c.Is(i, "DEFAULT") || c.Is(i, "ALL") || c.Is(i, "EVERYTHING") {
			return true
		}
	}
	return len(c) == 1
}

// keyspace returns the sandbox's line, as that of database 0. An empty database has none.
func (s *session) keyspace(ctx context.Context) (line string, err error) {
	err = s.server.admin(ctx, 0, func(c *client) error {
		all, err := c.do("INFO", "keyspace")
		if _, rest, found := strings.Cut(all.Text, "\ndb"+indexText(s.Sandbox.Database)+":"); found {
			fields, _, _ := strings.Cut(rest, "\r\n")
			line = "db0:" + fields + "\r\n"
		}
		return err
	})
	return line, err
}
