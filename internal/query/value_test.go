package query_test

import (
	"encoding/json"
	"testing"

	"github.com/sqlgate/sqlgate/internal/query"
)

func TestValuesSurviveJSON(t *testing.T) {
	for _, c := range []struct {
		kind       query.Kind
		data, want string
	}{
		{query.Null, "", `null`},
		{query.Text, "", `""`},
		{query.Text, "\xff", `{"base64":"/w=="}`},
		{query.Bytes, "ab", `{"base64":"YWI="}`},
		{query.Bytes, "", `{"base64":""}`},
		{query.Bool, "true", `true`},
		{query.Integer, "-9007199254740991", `-9007199254740991`},
		{query.Integer, "9007199254740992", `"9007199254740992"`},
		{query.Integer, "18446744073709551615", `"18446744073709551615"`},
		{query.Decimal, "1.10", `"1.10"`},
		{query.Float, "0.1", `0.1`},
		{query.Float, "5.0", `5.0`},
		{query.Float, "0005.5", `5.5`},
		{query.Float, "NaN", `"NaN"`},
		{query.Float, "-Infinity", `"-Infinity"`},
	} {
		if got, err := json.Marshal(query.Value{Kind: c.kind, Data: c.data}); err != nil || string(got) != c.want {
			t.Errorf("%q of kind %d: got %s, %v; want %s", c.data, c.kind, got, err, c.want)
		}
		var read query.Value
		err := json.Unmarshal([]byte(c.want), &read)
		if again, _ := json.Marshal(read); err != nil || string(again) != c.want {
			t.Errorf("%s is written again as %s: %v", c.want, again, err)
		}
	}
}

func TestABudgetDropsEveryRowAfterTheFirstThatDoesNotFit(t *testing.T) {
	b := query.Budget{Rows: 5, Bytes: 10}
	if got := [3]bool{b.Take(6), b.Take(5), b.Take(1)}; got != [3]bool{true, false, false} {
		t.Errorf("got %v", got)
	}
}
