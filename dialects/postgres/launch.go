package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sqlgate/sqlgate/deploy/servers"
	"github.com/sqlgate/sqlgate/internal/launch"
)

const (
	privateAdmin = "sqlgate"
	settingsFile = "postgres.conf"
	// If a lower limit is in force, that one stays.
	withMemoryLimit = `ulimit -d %d; exec "$0" "$@"`
	howToInstall    = "install PostgreSQL 15 or later (Debian: apt-get install postgresql; macOS: brew install postgresql), or run make tools"
)

func launchServer(ctx context.Context, place launch.Place, password string) (*url.URL, *launch.Process, error) {
	program, err := launch.Find("postgres", howToInstall)
	if err != nil {
		return nil, nil, err
	}
	data := filepath.Join(place.Dir, "data")
	admin := &url.URL{
		Scheme: "postgres", User: url.UserPassword(privateAdmin, password), Path: "/postgres",
		RawQuery: url.Values{"host": {place.SocketDir}, "port": {"5432"}}.Encode(),
	}
	args := []string{
		"-D", data, "--config_file=" + filepath.Join(place.Dir, settingsFile),
		"--listen_addresses=", "--port=5432", "--unix_socket_directories=" + place.SocketDir, "--unix_socket_permissions=0700",
	}
	process, err := place.Start(ctx, launch.Spec{
		Wrapper: []string{"/bin/sh", "-c", fmt.Sprintf(withMemoryLimit, servers.PostgresMemory/1024)},
		Path:    program, Args: args,
		StopSignal: syscall.SIGINT, // SIGTERM would wait for every client to leave
		Locks:      []string{"data/postmaster.pid"},
		Prepare: func(ctx context.Context, place launch.Place) error {
			if err := initialize(ctx, place, program, data, password); err != nil {
				return err
			}
			// initdb's file comes first. It has the machine's time zone and kind of shared memory.
			_, err := place.WriteFile(settingsFile, []byte("include 'data/postgresql.conf'\n"+servers.Postgres))
			return err
		},
		Ready: func(ctx context.Context) error {
			conn, err := pgconn.Connect(ctx, admin.String())
			if err != nil {
				return err
			}
			defer conn.Close(ctx)
			return conn.Exec(ctx, "REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC").Close()
		},
	})
	return admin, process, err
}

// initialize makes the data directory under another name, so that a half-made one is never used.
func initialize(ctx context.Context, place launch.Place, program, data, password string) error {
	if _, err := os.Stat(data); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	// initdb must be of the server's version, so the one beside it comes first.
	initdb := filepath.Join(filepath.Dir(program), strings.Replace(filepath.Base(program), "postgres", "initdb", 1))
	if _, err := os.Stat(initdb); err != nil || initdb == program {
		if initdb, err = launch.Find("initdb", howToInstall); err != nil {
			return err
		}
	}
	passwordFile, err := place.WriteFile("password", []byte(password))
	if err != nil {
		return err
	}
	defer os.Remove(passwordFile)

	unfinished := data + ".new"
	var failures error
	for _, locale := range []string{"C.UTF-8", "en_US.UTF-8"} { // macOS has only the second
		if err := os.RemoveAll(unfinished); err != nil {
			return err
		}
		err := place.Run(ctx, initdb, "--pgdata", unfinished, "--username", privateAdmin, "--pwfile", passwordFile,
			"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", locale, "--no-sync", "--no-instructions")
		if err == nil {
			return os.Rename(unfinished, data)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
