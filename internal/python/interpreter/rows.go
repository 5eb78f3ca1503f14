package interpreter

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"

	"github.com/sqlgate/sqlgate/internal/query"
)

// queryOn gives a list of dicts for rows, the reply itself on Redis and MongoDB, and otherwise the number of rows changed.
func queryOn(host Host, c call) (starlark.Value, error) {
	var text string
	if err := starlark.UnpackPositionalArgs(c.name, c.args, c.kwargs, 1, &text); err != nil {
		return nil, err
	}
	result, err := host.Query(text)
	switch {
	case err != nil:
		return nil, err
	case result.Value != nil:
		reply, err := starlark.Call(c.thread, starjson.Module.Members["decode"], starlark.Tuple{starlark.String(result.Value)}, nil)
		return withPlainNumbers(reply), err
	case len(result.Columns) == 0:
		return starlark.MakeInt64(result.RowsAffected), nil
	}
	keys := keysOf(result.Columns)
	rows := make([]starlark.Value, len(result.Rows))
	for i, cells := range result.Rows {
		row := starlark.NewDict(len(keys))
		for j, cell := range cells {
			if err := row.SetKey(keys[j], valueOf(cell)); err != nil {
				return nil, err
			}
		}
		rows[i] = row
	}
	return starlark.NewList(rows), nil
}

// withPlainNumbers replaces the numbers that MongoDB's extended JSON wraps, such as {"$numberLong": "1"}.
func withPlainNumbers(value starlark.Value) starlark.Value {
	// A list or dict that was just decoded takes any change.
	switch v := value.(type) {
	case *starlark.List:
		for i := range v.Len() {
			_ = v.SetIndex(i, withPlainNumbers(v.Index(i)))
		}
	case *starlark.Dict:
		for _, entry := range v.Items() {
			digits, isText := starlark.AsString(entry[1])
			if isText && v.Len() == 1 && slices.Contains([]string{"$numberLong", "$numberDecimal", "$numberDouble"}, str(entry[0])) {
				return valueOf(query.Value{Kind: query.Decimal, Data: digits})
			}
			_ = v.SetKey(entry[0], withPlainNumbers(entry[1]))
		}
	}
	return value
}

// keysOf calls the second column named id "id_2", or the next such name that no column has.
func keysOf(columns []query.Column) []starlark.Value {
	taken, uses := map[string]bool{}, map[string]int{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	keys := make([]starlark.Value, len(columns))
	for i, c := range columns {
		key := c.Name
		uses[key]++
		for n := uses[key]; n > 1 && taken[key]; n++ {
			key = fmt.Sprint(c.Name, "_", n)
		}
		taken[key], keys[i] = true, starlark.String(key)
	}
	return keys
}

// valueOf gives a decimal as an exact int if it has no point, and otherwise as the nearest float.
func valueOf(cell query.Value) starlark.Value {
	switch cell.Kind {
	case query.Null:
		return starlark.None
	case query.Bool:
		return starlark.Bool(cell.Data == "true")
	case query.Bytes:
		return starlark.Bytes(cell.Data)
	case query.Integer, query.Decimal:
		if n, ok := new(big.Int).SetString(cell.Data, 10); ok {
			return starlark.MakeBigInt(n)
		}
		fallthrough
	case query.Float, query.ShortFloat:
		if f, err := strconv.ParseFloat(cell.Data, 64); err == nil {
			return starlark.Float(f)
		}
	case query.Text:
	}
	return starlark.String(cell.Data)
}
