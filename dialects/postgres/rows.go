package postgres

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/sqlgate/sqlgate/internal/query"
)

// A rowReader builds one statement's result from its messages. Each column's Type
// is the type's OID until nameTypes replaces it.
type rowReader struct {
	query.Statement
	budget *query.Budget
	fields []pgproto3.FieldDescription
}

// follow takes a message. A row that was dropped has no body.
func (r *rowReader) follow(kind byte, body []byte) error {
	switch {
	case body == nil:
	case kind == msgRowDescription:
		return r.describe(body)
	case kind == msgDataRow:
		return r.row(body)
	case kind == msgCopyOut:
		r.Columns = []query.Column{{Name: "copy", Type: strconv.Itoa(pgtype.TextOID)}}
	case kind == msgCopyData:
		r.Rows = append(r.Rows, []query.Value{{Kind: query.Text, Data: strings.TrimSuffix(string(body), "\n")}})
	case kind == msgCommandComplete:
		// SELECT and FETCH report the rows that they return, not rows that they change.
		if tag := pgconn.NewCommandTag(strings.TrimSuffix(string(body), "\x00")); r.Columns == nil || tag.Insert() || tag.Update() || tag.Delete() {
			r.RowsAffected = tag.RowsAffected()
		}
	}
	return nil
}

func (r *rowReader) describe(body []byte) error {
	var description pgproto3.RowDescription
	if err := description.Decode(body); err != nil {
		return err
	}
	r.fields, r.Columns = description.Fields, []query.Column{}
	// Headings count too, or many statements on a wide table could fill any memory.
	if r.budget.Bytes < 0 {
		r.Truncated = true
		return nil
	}
	r.budget.Bytes -= int64(len(body))
	for _, f := range r.fields {
		r.Columns = append(r.Columns, query.Column{Name: string(f.Name), Type: strconv.FormatUint(uint64(f.DataTypeOID), 10)})
	}
	return nil
}

func (r *rowReader) row(body []byte) error {
	var row pgproto3.DataRow
	if err := row.Decode(body); err != nil {
		return err
	}
	if len(row.Values) != len(r.fields) {
		return errors.New("a row does not match its description")
	}
	values := make([]query.Value, len(row.Values))
	for i, cell := range row.Values {
		values[i] = value(r.fields[i], cell)
	}
	r.Rows = append(r.Rows, values)
	return nil
}

func value(field pgproto3.FieldDescription, cell []byte) query.Value {
	if cell == nil {
		return query.Value{}
	}
	v := query.Value{Kind: query.Text, Data: string(cell)}
	if field.Format == pgproto3.BinaryFormat {
		v.Kind = query.Bytes
		return v
	}
	switch field.DataTypeOID {
	case pgtype.BoolOID:
		v = query.Value{Kind: query.Bool, Data: strconv.FormatBool(v.Data == "t")}
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		v.Kind = query.Integer
	case pgtype.NumericOID:
		v.Kind = query.Decimal
	case pgtype.Float4OID, pgtype.Float8OID:
		v.Kind = query.Float
	case pgtype.ByteaOID:
		if digits, isHex := bytes.CutPrefix(cell, []byte(`\x`)); isHex {
			raw, _ := hex.AppendDecode(nil, digits) // The server printed them.
			v = query.Value{Kind: query.Bytes, Data: string(raw)}
		}
	}
	return v
}

// nameTypes replaces the columns' OIDs with the server's names for them. A type
// that can no longer be looked up, as after a rollback, is "unknown".
func (r *runner) nameTypes(statements []query.Statement) {
	// These need no look-up, which would count against the statement rate.
	typeNames := map[string]string{
		"16": "boolean", "17": "bytea", "19": "name", "20": "bigint", "21": "smallint", "23": "integer", "25": "text", "114": "json",
		"700": "real", "701": "double precision", "1042": "character", "1043": "character varying", "1082": "date",
		"1114": "timestamp without time zone", "1184": "timestamp with time zone", "1186": "interval", "1700": "numeric", "2950": "uuid", "3802": "jsonb",
	}
	var oids []string
	for _, st := range statements {
		for _, c := range st.Columns {
			if typeNames[c.Type] == "" {
				typeNames[c.Type], oids = "unknown", append(oids, c.Type)
			}
		}
	}
	if len(oids) > 0 {
		r.budget = query.Budget{Rows: len(oids), Bytes: maxData}
		found, _ := r.exec("SELECT oid, pg_catalog.format_type(oid, NULL) FROM pg_catalog.pg_type WHERE oid = ANY ('{"+strings.Join(oids, ",")+"}')", nil)
		for _, row := range found.Rows {
			typeNames[row[0].Data] = row[1].Data
		}
	}
	for _, st := range statements {
		for i, c := range st.Columns {
			st.Columns[i].Type = typeNames[c.Type]
		}
	}
}
