package main

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sqlgate/sqlgate/internal/engine"
)

// peerDatabase is where the peers' keys go. They log in as the default user, which spares them ACL checks.
const peerDatabase = 0

func redisRows() []row {
	return []row{
		redisBenchmark("set", 16).against("Redis SET, pipeline 16", twemproxy(), 1.2),
		redisBenchmark("get", 16).against("Redis GET, pipeline 16", twemproxy(), 1.2),
		redisBenchmark("set", 1).against("Redis SET, unpipelined", haproxy(), 0.8),
		redisBenchmark("get", 1).against("Redis GET, unpipelined", haproxy(), 0.8),
	}
}

func redisBenchmark(command string, pipeline int) workload {
	return workload{
		engine: "redis",
		fill: func(ctx context.Context, r *rig) error {
			password, _ := r.admin.User.Password()
			admin := redis.NewClient(&redis.Options{Network: "unix", Addr: r.socket(), Username: r.admin.User.Username(), Password: password})
			defer admin.Close()
			return admin.Do(ctx, "ACL", "SETUSER", "default", "on", "nopass", "~*", "+@all").Err()
		},
		run: func(ctx context.Context, login engine.Login, length time.Duration) (float64, error) {
			// redis-benchmark takes a count, not a time; this one lasts about as long.
			requests := int(length.Seconds()) * 50_000 * (1 + pipeline/2)
			args := []string{"-h", login.Host, "-p", strconv.Itoa(login.Port), "--csv", "-c", "8", "-r", "1000",
				"-t", command, "-P", strconv.Itoa(pipeline), "-n", strconv.Itoa(requests)}
			if strings.HasPrefix(login.Password, login.Name) { // a learner's, so this is the gate
				args = append(args, "--user", login.Name, "-a", login.Password)
			}
			return reported(ctx, `"[GS]ET","([\d.]+)"`, "redis-benchmark", args...)
		},
	}
}

// dialRedis logs in and runs one command.
func dialRedis(login engine.Login) (net.Conn, error) {
	conn, err := net.Dial("tcp", address(login))
	if err != nil {
		return nil, err
	}
	if err := exchange(conn, "AUTH "+login.Name+" "+login.Password, "+OK"); err != nil {
		return nil, err
	}
	return conn, exchange(conn, "GET nothing", "$-1")
}

func exchange(conn net.Conn, command, want string) error {
	if _, err := conn.Write([]byte(command + "\r\n")); err != nil {
		return err
	}
	var reply [256]byte
	n, err := conn.Read(reply[:])
	if got := strings.TrimSpace(string(reply[:n])); err == nil && got != want {
		return fmt.Errorf("got %q, want %q", got, want)
	}
	return err
}
