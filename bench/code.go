package main

import (
	"context"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/http/api"
)

// codeMust is a tenth of the peer's rate, which is ten times its cost.
const codeMust = 0.1

func codeRows() []row {
	warm := func(name, session, code string) row {
		return row{name: name, peer: "a SQLite query over HTTP", must: codeMust, prepare: func(ctx context.Context, l *lab) (runCode, query side, err error) {
			r, err := l.rig(ctx, "sqlite", "code")
			if err != nil {
				return nil, nil, err
			}
			sb, err := r.Create(ctx, api.SandboxRequest{Learner: "code", Engine: r.engine, Dataset: library})
			if err != nil {
				return nil, nil, err
			}
			call := func(int) error {
				result, err := r.RunCode(ctx, sb.ID, session, code)
				if err == nil && result.Result == nil {
					return fmt.Errorf("%s gave no result: %w", code, result.Error)
				}
				return err
			}
			runCode = func(context.Context) (float64, error) { return repeat(1, l.round, call) }
			query = func(context.Context) (float64, error) {
				return repeat(1, l.round, func(int) error { return r.succeed(ctx, sb, "", shortQuery) })
			}
			return runCode, query, call(0) // The first call starts the process.
		}}
	}
	return []row{
		warm("A warm run_code call", "", "result = sum([i * i for i in range(100)])\nprint(result)"),
		warm("A warm run_code call that makes the query, in a session", "bench", fmt.Sprintf("result = query(%q)", shortQuery)),
	}
}
