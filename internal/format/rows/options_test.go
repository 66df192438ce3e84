package rows

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestSoundOptionsPass(t *testing.T) {
	for _, options := range []Options{
		{},
		{Format: "jsonl", Decimal: ",", DateOrder: "mdy", Epoch: "us", EmptyRows: "keep", TimeZone: "Asia/Tokyo"},
		{Delimiter: `\t`, Quote: "'", Escape: `\`, Encoding: "shift_jis", SkipRows: new(0)},
		{Delimiter: `"`, Quote: "none", Types: map[string]string{"a": "INT[]"}},
	} {
		if err := options.Check(); err != nil {
			t.Errorf("%+v: %v", options, err)
		}
	}
}

func TestOptionsThatMeanNothing(t *testing.T) {
	for want, options := range map[string]Options{
		`‹format› is "xlsx"`:                          {Format: "xlsx"},
		`‹decimal› is ";"`:                            {Decimal: ";"},
		`‹date_order› is "ymd"`:                       {DateOrder: "ymd"},
		`‹epoch› is "days"`:                           {Epoch: "days"},
		`‹empty_rows› is "drop"`:                      {EmptyRows: "drop"},
		`‹delimiter› is "||"`:                         {Delimiter: "||"},
		`‹delimiter› is "\n"`:                         {Delimiter: "\n"},
		`‹delimiter› is '"', which is also the quote`: {Delimiter: `"`},
		`‹quote› is "«"`:                              {Quote: "«"},
		`‹escape› is "ab"`:                            {Escape: "ab"},
		`‹escape› works inside quotes`:                {Escape: `\`, Quote: "none"},
		`‹encoding› is "ebcdic"`:                      {Encoding: "ebcdic"},
		`‹time_zone› is "Mars"`:                       {TimeZone: "Mars"},
		`‹skip_rows› cannot be negative`:              {SkipRows: new(-1)},
	} {
		err := options.Check()
		if !fault.Usage.Is(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRetype(t *testing.T) {
	columns := tableOf(t, "Span BIGINT, zip BIGINT").Columns
	for _, c := range columns {
		c.Comment = "kept by numbers"
	}
	assert.NoError(t, Options{Types: map[string]string{"span": "INT", "zip": "TEXT"}}.Retype(columns))

	for i, want := range []string{"Span INTEGER kept by numbers", "zip VARCHAR "} {
		c := columns[i]
		if got := c.Name + " " + schema.TypeSQL(c) + " " + c.Comment; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	err := Options{Types: map[string]string{"city": "TEXT"}}.Retype(columns)
	checkRefusal(t, err, "^‹type› names the column city, but the new columns are Span, zip$")
}
