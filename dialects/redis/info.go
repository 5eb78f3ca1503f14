package redis

import (
	"strconv"
	"strings"

	"github.com/sqlgate/sqlgate/internal/redistext"
)

// info returns the answer to an INFO command: what drivers look for, and nothing of
// the host or the neighbours. If keyspace is set, appendKeyCount completes it.
func info(c redistext.Command, version string) (text []byte, keyspace bool) {
	for _, section := range [...]struct{ name, fields string }{
		{"Server", "redis_version:" + version + "\r\nredis_mode:standalone\r\n"},
		{"Persistence", "loading:0\r\n"},
		{"Replication", "role:master\r\nconnected_slaves:0\r\n"},
		{"Cluster", "cluster_enabled:0\r\n"},
		{"Keyspace", ""},
	} {
		name, wanted := strings.ToUpper(section.name), len(c) == 1
		for i := 1; i < len(c) && !wanted; i++ {
			wanted = c.Is(i, name) || c.Is(i, "DEFAULT") || c.Is(i, "ALL") || c.Is(i, "EVERYTHING")
		}
		if keyspace = wanted; !wanted {
			continue
		}
		if text != nil {
			text = append(text, "\r\n"...)
		}
		text = append(text, "# "+section.name+"\r\n"+section.fields...)
	}
	return text, keyspace
}

// appendKeyCount shows the sandbox's database as number 0. The server lists no empty one.
func appendKeyCount(text []byte, keys int64) []byte {
	if keys == 0 {
		return text
	}
	return append(strconv.AppendInt(append(text, "db0:keys="...), keys, 10), "\r\n"...)
}
