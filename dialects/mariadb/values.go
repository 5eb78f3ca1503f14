package mariadb

import (
	"cmp"
	"strings"

	"github.com/sqlgate/sqlgate/internal/query"
)

const (
	binaryCollation = 63
	flagUnsigned    = 0x0020
	flagEnum        = 0x0100
	flagSet         = 0x0800
	nullValue       = 0xfb
)

// decodeColumn reads a column definition, and says how the column's values are to be read.
func decodeColumn(payload []byte, caps capabilities) (query.Column, query.Kind) {
	d := decoder{rest: payload}
	for range 4 { // catalog, database, table and its original name
		d.varstring()
	}
	name := d.varstring()
	d.varstring() // the original name
	var exact string
	if caps.has(capExtendedTypes) { // a tag, then a name such as "uuid", "point" or "json"
		extended := decoder{rest: d.bytes(d.varint())}
		extended.bytes(1)
		exact = strings.ToUpper(extended.varstring())
	}
	d.varint()
	binary := d.fixed(2) == binaryCollation
	d.bytes(4) // the display width
	code, flags := d.fixed(1), d.fixed(2)
	typeName, kind := columnType(byte(code), binary)
	switch {
	case flags&flagEnum != 0:
		typeName = "ENUM"
	case flags&flagSet != 0:
		typeName = "SET"
	case flags&flagUnsigned != 0 && kind == query.Integer && typeName != "YEAR":
		typeName += " UNSIGNED"
	}
	return query.Column{Name: name, Type: cmp.Or(exact, typeName)}, kind
}

func columnType(code byte, binary bool) (string, query.Kind) {
	either := func(text, bytes string) (string, query.Kind) {
		if binary {
			return bytes, query.Bytes
		}
		return text, query.Text
	}
	switch code {
	case 1:
		return "TINYINT", query.Integer
	case 2:
		return "SMALLINT", query.Integer
	case 3:
		return "INT", query.Integer
	case 4:
		return "FLOAT", query.Float
	case 5:
		return "DOUBLE", query.Float
	case 6:
		return "NULL", query.Text
	case 7:
		return "TIMESTAMP", query.Text
	case 8:
		return "BIGINT", query.Integer
	case 9:
		return "MEDIUMINT", query.Integer
	case 10, 14:
		return "DATE", query.Text
	case 11:
		return "TIME", query.Text
	case 12:
		return "DATETIME", query.Text
	case 13:
		return "YEAR", query.Integer
	case 16:
		return "BIT", query.Bytes
	case 0, 246:
		return "DECIMAL", query.Decimal
	case 249, 250, 251, 252:
		return either("TEXT", "BLOB")
	case 254:
		return either("CHAR", "BINARY")
	case 255:
		return "GEOMETRY", query.Bytes
	default:
		return either("VARCHAR", "VARBINARY")
	}
}

// decodeRow reads a row of the text protocol.
func decodeRow(payload []byte, kinds []query.Kind) ([]query.Value, error) {
	d := decoder{rest: payload}
	row := make([]query.Value, len(kinds))
	for i, kind := range kinds {
		if len(d.rest) > 0 && d.rest[0] == nullValue {
			d.bytes(1)
		} else {
			row[i] = query.Value{Kind: kind, Data: d.varstring()}
		}
	}
	if d.short {
		return nil, errMalformed
	}
	return row, nil
}
