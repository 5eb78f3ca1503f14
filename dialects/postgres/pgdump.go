package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlgate/sqlgate/internal/launch"
	"github.com/sqlgate/sqlgate/internal/sandbox"
)

// findDump returns a pg_dump that is new enough for the server, or a *launch.MissingError.
func (s *server) findDump(ctx context.Context) (string, error) {
	var needed int
	if err := s.admin.QueryRow(ctx, "SELECT current_setting('server_version_num')::int / 10000").Scan(&needed); err != nil {
		return "", err
	}
	for _, program := range clientPrograms("pg_dump") {
		var major int
		version, _ := exec.CommandContext(ctx, program, "--version").Output() // One that does not run has no version.
		if _, err := fmt.Sscanf(string(version), "pg_dump (PostgreSQL) %d", &major); err == nil && major >= needed {
			return program, nil
		}
	}
	return "", &launch.MissingError{
		Program:  "pg_dump",
		HowToGet: fmt.Sprintf("install that of PostgreSQL %[1]d or later (Debian: apt-get install postgresql-client-%[1]d; macOS: brew install libpq)", needed),
	}
}

// clientPrograms lists where pg_dump or pg_restore may be, the best place first.
func clientPrograms(name string) (programs []string) {
	if chosen := os.Getenv("SQLGATE_" + strings.ToUpper(name) + "_BIN"); chosen != "" {
		return []string{chosen}
	}
	if server, err := launch.Find("postgres", ""); err == nil {
		programs = append(programs, filepath.Join(filepath.Dir(server), strings.Replace(filepath.Base(server), "postgres", name, 1)))
	}
	// scripts/tools.sh puts the release after the name of a further copy.
	for _, called := range []string{name, name + "-18"} {
		if found, err := launch.Find(called, ""); err == nil {
			programs = append(programs, found)
		}
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/" + name) // The pattern is well formed.
	return append(programs, debian...)
}

// libpqEnvironment makes a program log in as a database's own account, the way the admin URL says to reach the server.
func (s *server) libpqEnvironment(db sandbox.Database) []string {
	hosts, ports := []string{s.login.Host}, []string{strconv.Itoa(int(s.login.Port))}
	for _, other := range s.login.Fallbacks {
		if !slices.Contains(hosts, other.Host) {
			hosts, ports = append(hosts, other.Host), append(ports, strconv.Itoa(int(other.Port)))
		}
	}
	options := ""
	if !s.noClientCheck.Load() {
		options = "-c " + clientCheck + "=" + clientCheckPause
	}
	environment := []string{
		"PGHOST=" + strings.Join(hosts, ","), "PGPORT=" + strings.Join(ports, ","), "PGCONNECT_TIMEOUT=" + fmt.Sprint(connectTimeout.Seconds()),
		"PGUSER=" + db.Name, "PGPASSWORD=" + db.Password, "PGDATABASE=" + db.Name, "PGOPTIONS=" + options,
	}
	// libpq has no variable for sslpassword, so the program cannot use an encrypted client key.
	for _, name := range []string{"sslmode", "sslrootcert", "sslcert", "sslkey", "sslsni", "sslnegotiation", "channel_binding", "target_session_attrs"} {
		if s.parameters.Has(name) {
			environment = append(environment, "PG"+strings.ToUpper(strings.ReplaceAll(name, "_", ""))+"="+s.parameters.Get(name))
		}
	}
	return environment
}
