package mongodb

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/sqlgate/sqlgate/internal/wire/mongowire"
)

// Quote writes a string as a literal.
func Quote(s string) string { return string(mongowire.AppendJSON(nil, text(s))) }

// Format writes a value as text, on one line, that both the parser and mongosh read back the same.
// Neither has two deprecated types: undefined becomes null, and a DBPointer a DBRef.
// Of a repeated key only the last value is read back, and a byte that is not UTF-8 becomes U+FFFD. Only the parser
// reads a date that is more than 270,000 years away.
func Format(v bsoncore.Value) string {
	var b strings.Builder
	format(&b, v)
	return b.String()
}

func format(b *strings.Builder, v bsoncore.Value) {
	switch v.Type {
	case bsoncore.TypeEmbeddedDocument:
		if NeedsMap(v.Data) {
			formatItems(b, v, "new Map([", "])", func(key string) { b.WriteString("[" + Quote(key) + ", ") }, "]")
		} else {
			formatItems(b, v, "{", "}", func(key string) { b.WriteString(Quote(key) + ": ") }, "")
		}
	case bsoncore.TypeArray:
		formatItems(b, v, "[", "]", func(string) {}, "")
	case bsoncore.TypeDouble:
		b.WriteString(formatDouble(v.Double()))
	case bsoncore.TypeInt64:
		fmt.Fprintf(b, `NumberLong("%d")`, v.Int64())
	case bsoncore.TypeDecimal128:
		fmt.Fprintf(b, `NumberDecimal("%s")`, bson.NewDecimal128(v.Decimal128()))
	case bsoncore.TypeObjectID:
		fmt.Fprintf(b, `ObjectId("%x")`, v.Data)
	case bsoncore.TypeDateTime:
		if t := time.UnixMilli(v.DateTime()).UTC(); t.Year() >= 1000 && t.Year() <= 9999 {
			fmt.Fprintf(b, `ISODate("%s")`, t.Format("2006-01-02T15:04:05.000Z"))
		} else {
			fmt.Fprintf(b, `new Date(%d)`, v.DateTime())
		}
	case bsoncore.TypeRegex:
		source, flags := v.Regex()
		fmt.Fprintf(b, `BSONRegExp(%s, %s)`, Quote(source), Quote(flags))
	case bsoncore.TypeBinary:
		subtype, data := v.Binary()
		fmt.Fprintf(b, `BinData(%d, "%s")`, subtype, base64.StdEncoding.EncodeToString(data))
	case bsoncore.TypeTimestamp:
		seconds, ordinal := v.Timestamp()
		fmt.Fprintf(b, `Timestamp(%d, %d)`, seconds, ordinal)
	case bsoncore.TypeJavaScript:
		fmt.Fprintf(b, `Code(%s)`, Quote(v.JavaScript()))
	case bsoncore.TypeCodeWithScope:
		code, scope := v.CodeWithScope()
		fmt.Fprintf(b, `Code(%s, %s)`, Quote(code), Format(bsoncore.Value{Type: bsoncore.TypeEmbeddedDocument, Data: scope}))
	case bsoncore.TypeSymbol:
		fmt.Fprintf(b, `BSONSymbol(%s)`, Quote(v.Symbol()))
	case bsoncore.TypeDBPointer:
		namespace, id := v.DBPointer()
		fmt.Fprintf(b, `{"$ref": %s, "$id": ObjectId("%x")}`, Quote(namespace), id[:])
	case bsoncore.TypeUndefined:
		b.WriteString("null")
	case bsoncore.TypeMinKey:
		b.WriteString("MinKey()")
	case bsoncore.TypeMaxKey:
		b.WriteString("MaxKey()")
	default:
		b.Write(mongowire.AppendJSON(nil, v))
	}
}

func formatItems(b *strings.Builder, v bsoncore.Value, opener, closer string, beforeItem func(key string), afterItem string) {
	b.WriteString(opener)
	for s, separator := mongowire.Scan(v.Data), ""; s.Next(); separator = ", " {
		b.WriteString(separator)
		beforeItem(string(s.Key))
		format(b, s.Value())
		b.WriteString(afterItem)
	}
	b.WriteString(closer)
}

// NeedsMap reports whether a JavaScript object would not keep a document as it is. An object puts
// keys that are numbers first, takes __proto__ as its prototype, and with _bsontype passes for a BSON value.
func NeedsMap(document []byte) bool {
	for s := mongowire.Scan(document); s.Next(); {
		if key := string(s.Key); key == "__proto__" || key == "_bsontype" || key != "" && strings.Trim(key, "0123456789") == "" {
			return true
		}
	}
	return false
}

// formatDouble wraps a whole number, which would be read as an integer.
func formatDouble(f float64) string {
	switch {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case f == math.Trunc(f):
		return fmt.Sprintf(`Double("%v")`, f)
	}
	return fmt.Sprint(f)
}
