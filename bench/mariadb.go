package main

import (
	"context"
	"strconv"
	"time"

	"github.com/sqlgate/sqlgate/internal/engine"
)

func mariadbRows() []row {
	return []row{
		pointSelect("auto").against("sysbench point select, prepared, 8 threads", haproxy(), 0.8),
		pointSelect("disable").against("sysbench point select, text, 8 threads", haproxy(), 0.8),
	}
}

func sysbenchArgs(login engine.Login, more ...string) []string {
	return append([]string{
		"oltp_point_select", "--mysql-host=" + login.Host, "--mysql-port=" + strconv.Itoa(login.Port),
		"--mysql-user=" + login.Name, "--mysql-password=" + login.Password, "--mysql-db=" + login.Name,
	}, more...)
}

func pointSelect(preparedMode string) workload {
	return workload{
		engine: "mariadb",
		fill: func(ctx context.Context, r *rig) (err error) {
			if _, err = client(ctx, "sysbench", sysbenchArgs(r.gate, "cleanup")...); err == nil {
				_, err = client(ctx, "sysbench", sysbenchArgs(r.gate, "prepare")...)
			}
			return err
		},
		run: func(ctx context.Context, login engine.Login, length time.Duration) (float64, error) {
			return reported(ctx, `queries: +\d+ +\(([\d.]+) per sec`, "sysbench",
				sysbenchArgs(login, "--threads=8", "--time="+seconds(length), "--db-ps-mode="+preparedMode, "run")...)
		},
	}
}
