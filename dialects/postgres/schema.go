package postgres

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/sqlgate/sqlgate/internal/query"
	"github.com/sqlgate/sqlgate/proxy"
)

const maxSchemaBytes = 8 << 20

//go:embed schema.sql
var schemaSQL string

func (e *instance) Schema(ctx context.Context, link *proxy.Link, limit int) (query.Schema, error) {
	var listed query.Statement
	err := e.withRunner(ctx, link, query.Budget{Rows: limit, Bytes: maxSchemaBytes}, func(r *runner) (err error) {
		listed, err = r.exec(fmt.Sprintf("%s LIMIT %d", schemaSQL, limit+1), nil)
		return r.orDenial(err)
	})
	if err != nil {
		return query.Schema{}, err
	}
	schema := query.Schema{Objects: make([]query.Object, len(listed.Rows)), Truncated: listed.Truncated}
	for i, row := range listed.Rows {
		if err := json.Unmarshal([]byte(row[0].Data), &schema.Objects[i]); err != nil {
			return query.Schema{}, err
		}
	}
	return schema, nil
}
