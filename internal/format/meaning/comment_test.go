package meaning

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Tables keep these comments, so their spelling must not change.
func TestTheCommentOfAMeaning(t *testing.T) {
	for _, c := range []struct {
		meaning Meaning
		want    string
	}{
		{meaning: Meaning{Sort: Duration, Unit: schema.Milliseconds}, want: "duration in milliseconds"},
		{meaning: Meaning{Sort: UUID}, want: ""},
		{meaning: OfForeignType("t", ""), want: "stored form of t"},
		{meaning: OfForeignType("t", " { } "), want: "stored form of t"},
		{meaning: OfForeignType("t", `{"b": 1.50, "a": [2, 3]}`), want: `stored form of t {"a":[2,3],"b":1.50}`},
		{meaning: OfForeignType("t", `{"a": 1} and more`), want: `stored form of t {"a": 1} and more`},
		{meaning: OfForeignType("t", "a\x00b"), want: "stored form of t ab (b14901f4)"},
	} {
		if got := c.meaning.Comment(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestWhichCommentsRecordAMeaning(t *testing.T) {
	tensor := OfForeignType("tensor", `{"shape": [2, 3]}`)
	for _, c := range []struct {
		comment                   string
		recordsAny, recordsTensor bool
	}{
		{comment: ""},
		{comment: "the user's words"},
		{comment: "duration in seconds", recordsAny: true},
		{comment: `stored form of tensor {"shape":[2,3]}`, recordsAny: true, recordsTensor: true},
		{comment: `stored form of tensor {"shape":[2,3]}; the user's words`, recordsAny: true, recordsTensor: true},
		{comment: `stored form of tensor {"shape":[2,3]} or so`, recordsAny: true},
		{comment: `stored form of tensor {"shape":[3,2]}`, recordsAny: true},
	} {
		column := &schema.Column{Kind: schema.Int64, Comment: c.comment}
		if got := IsRecorded(column); got != c.recordsAny {
			t.Errorf("%q: IsRecorded is %v", c.comment, got)
		}
		if got := tensor.IsRecordedOn(column); got != c.recordsTensor {
			t.Errorf("%q: IsRecordedOn is %v", c.comment, got)
		}
	}
}

func TestLongParametersAreToldApartByTheirDigest(t *testing.T) {
	long := strings.Repeat("x", 500)
	first := OfForeignType("t", long+"a")
	second := OfForeignType("t", long+"b")
	if first == second || len(first.Note) > 200 {
		t.Errorf("got the notes %q and %q", first.Note, second.Note)
	}
}
