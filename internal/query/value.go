package query

import (
	"encoding/json"
	"math"
	"strconv"
	"unicode/utf8"
)

// A Kind says how a Value's text is to be read.
type Kind uint8

// The kinds. The zero Value is NULL.
const (
	Null       Kind = iota
	Bool            // "true" or "false"
	Integer         // decimal digits, of any length
	Decimal         // an exact number, as the server printed it
	Float           // a binary floating-point number, as the server printed it
	ShortFloat      // a Float of four bytes, which has about seven digits
	Text            // also dates, JSON and everything else that has a text form
	Bytes           // the bytes themselves
)

// A Value is one cell, kept exactly as the server gave it.
type Value struct {
	Kind Kind
	Data string
}

// maxSafeInteger is the largest integer that every JSON reader keeps exactly.
const maxSafeInteger = 1<<53 - 1

// MarshalJSON writes a JSON number only where any reader gets the exact value
// back. Larger integers, decimals, NaN and the infinities are strings. Bytes,
// and text that is not UTF-8, are {"base64": "..."}.
func (v Value) MarshalJSON() ([]byte, error) {
	switch v.Kind {
	case Null:
		return []byte("null"), nil
	case Bool:
		return strconv.AppendBool(nil, v.Data == "true"), nil
	case Integer:
		if n, err := strconv.ParseInt(v.Data, 10, 64); err == nil && -maxSafeInteger <= n && n <= maxSafeInteger {
			return strconv.AppendInt(nil, n, 10), nil
		}
	case Float, ShortFloat:
		if f, err := strconv.ParseFloat(v.Data, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			if json.Valid([]byte(v.Data)) { // It keeps the server's spelling, in which 5.0 is not 5.
				return []byte(v.Data), nil
			}
			return json.Marshal(f)
		}
	case Decimal, Text, Bytes:
	}
	if v.Kind == Bytes || !utf8.ValidString(v.Data) {
		return json.Marshal(encodedBytes{[]byte(v.Data)})
	}
	return json.Marshal(v.Data)
}

// UnmarshalJSON reads what MarshalJSON wrote. The Value is written the same again, but a number that was a string is now Text.
func (v *Value) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case 'n':
		*v = Value{}
	case 't', 'f':
		*v = Value{Bool, string(text)}
	case '"':
		v.Kind = Text
		return json.Unmarshal(text, &v.Data)
	case '{':
		var wrapped encodedBytes
		err := json.Unmarshal(text, &wrapped)
		*v = Value{Bytes, string(wrapped.Base64)}
		return err
	default:
		*v = Value{Float, string(text)}
		return json.Unmarshal(text, new(float64))
	}
	return nil
}

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}
