package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"github.com/sqlgate/sqlgate/internal/engine"
	"github.com/sqlgate/sqlgate/internal/launch"
)

// A peer is a proxy that checks nothing. It starts on a free port and returns the login through it.
type peer struct {
	name, program string
	// config returns its config file, and args its arguments given that file's path.
	config func(r *rig, port int, place launch.Place) (string, error)
	args   func(config string, spare int) []string
}

func haproxy() peer {
	return peer{
		name: "HAProxy", program: "haproxy",
		config: func(r *rig, port int, _ launch.Place) (string, error) {
			return fmt.Sprintf("global\n maxconn 1000\nlisten relay\n mode tcp\n timeout connect 5s\n timeout client 1h\n timeout server 1h\n bind %s:%d\n server db unix@%s\n",
				loopback, port, r.socket()), nil
		},
		args: func(config string, _ int) []string { return []string{"-db", "-f", config} },
	}
}

func pgbouncer() peer {
	return peer{
		name: "PgBouncer", program: "pgbouncer",
		config: func(r *rig, port int, place launch.Place) (string, error) {
			users, err := place.WriteFile("users", fmt.Appendf(nil, "%q %q\n", r.account.Name, r.account.Password))
			return fmt.Sprintf("[databases]\n* = host=%s port=5432\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %d\nunix_socket_dir =\n"+
				"auth_type = scram-sha-256\nauth_file = %s\npool_mode = session\n", filepath.Dir(r.socket()), loopback, port, users), err
		},
		args: func(config string, _ int) []string { return []string{config} },
	}
}

// twemproxy knows no ACL users, so it goes in as the default one.
func twemproxy() peer {
	return peer{
		name: "twemproxy", program: "nutcracker",
		config: func(r *rig, port int, _ launch.Place) (string, error) {
			return fmt.Sprintf("relay:\n  listen: %s:%d\n  redis: true\n  redis_db: %d\n  servers:\n    - %s:1\n", loopback, port, peerDatabase, r.socket()), nil
		},
		args: func(config string, spare int) []string {
			return []string{"-c", config, "-o", config + ".log", "-a", loopback, "-s", strconv.Itoa(spare)}
		},
	}
}

func (p peer) start(ctx context.Context, l *lab, r *rig) (engine.Login, error) {
	login := r.account
	program, err := launch.Find(p.program, "run `make bench`")
	if err != nil {
		return login, err
	}
	place, err := l.place(p.program)
	if err != nil {
		return login, err
	}
	ports, err := freePorts(2)
	if err != nil {
		return login, err
	}
	login.Port = ports[0]
	text, err := p.config(r, login.Port, place)
	if err != nil {
		return login, err
	}
	config, err := place.WriteFile("config", []byte(text))
	if err != nil {
		return login, err
	}
	process, err := place.Start(ctx, launch.Spec{Path: program, Args: p.args(config, ports[1]), Ready: func(context.Context) error {
		conn, err := net.Dial("tcp", address(login))
		if err != nil {
			return err
		}
		return conn.Close()
	}})
	if err == nil {
		l.undo = append(l.undo, process.Stop)
	}
	return login, err
}

func freePorts(n int) (ports []int, err error) {
	for range n {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func address(login engine.Login) string {
	return net.JoinHostPort(login.Host, strconv.Itoa(login.Port))
}
