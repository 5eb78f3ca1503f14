package api

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sqlgate/sqlgate/internal/dataset"
)

// loginsCSV keeps the roster's own columns, for a mail merge.
func loginsCSV(class *dataset.Class, sandboxes []Sandbox) (string, error) {
	added := []string{"id", "host", "port", "user", "password", "database", "dsn", "command", "token", "playground_url", "expires_at"}
	if slices.ContainsFunc(sandboxes, func(sb Sandbox) bool { return sb.Notice != "" }) {
		added = append(added, "notice")
	}
	for i := range added {
		for slices.Contains(class.Header, added[i]) {
			added[i] = "sandbox_" + added[i]
		}
	}
	rows := [][]string{slices.Concat(class.Header, added)}
	for i, sb := range sandboxes {
		port := ""
		if sb.Port != 0 {
			port = strconv.Itoa(sb.Port)
		}
		cells := []string{
			sb.ID, sb.Host, port, sb.User, sb.Password, sb.Database, sb.DSN, sb.Command, sb.Token, sb.PlaygroundURL, sb.ExpiresAt.Format(time.RFC3339), sb.Notice,
		}
		rows = append(rows, slices.Concat(class.Learners[i].Cells, cells[:len(added)]))
	}
	var text strings.Builder
	err := dataset.WriteCSV(&text, rows)
	return text.String(), err
}
