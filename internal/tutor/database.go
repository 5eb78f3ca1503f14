package tutor

import (
	"context"
	"encoding/json"
	"time"

	"github.com/sqlgate/sqlgate/internal/query"
)

func runCommand(ctx context.Context, c call) (string, error) {
	caller, err := c.readyCaller(ctx)
	if err != nil {
		return "", err
	}
	start := time.Now()
	result, err := c.Runner.Run(ctx, caller, c.command, c.Runner.Budget(caller.Sandbox))
	if err != nil {
		return "", err
	}
	output, err := asJSON(result.Report(time.Since(start)))
	if failed := result.Err; failed != nil {
		return output, queryFailure(failed)
	}
	return output, err
}

func queryFailure(failed *query.Error) *ToolError {
	return &ToolError{string(failed.Code), failed.Message, failed.Rule, failed.Category, failed.Hint, failed.ServerCode, failed.Line, failed.Column}
}

func describeSchema(ctx context.Context, c call) (string, error) {
	caller, err := c.readyCaller(ctx)
	if err != nil {
		return "", err
	}
	schema, err := c.Runner.Schema(ctx, caller, c.Runner.Budget(caller.Sandbox).Rows)
	if err != nil {
		return "", err
	}
	return asJSON(schema)
}

func asJSON[T any](value T) (string, error) {
	output, err := json.Marshal(value)
	return string(output), err
}
