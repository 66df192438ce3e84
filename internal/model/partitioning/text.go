package partitioning

import (
	"bytes"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// periodLayouts spell the start of a calendar period. A month is one month of one year, and so on.
var periodLayouts = map[records.Transform]string{Year: "2006", Month: "2006-01", Day: time.DateOnly, Hour: "2006-01-02T15"}

// Format writes a partition's value.
func (p Key) Format(value scalar.Key) string {
	layout, isPeriod := periodLayouts[p.Transform]
	switch {
	case p.Transform == Bucket:
		return strconv.FormatInt(value.Int(), 10)
	case !isPeriod || p.isInfinite(value):
		return scalar.Format(p.Column, value)
	case p.Column.Kind == schema.Date:
		return scalar.TimeOf(p.Column, value.Int()).Format(layout)
	}

	// As in Of, the count may not fit in 64 bits.
	seconds := new(big.Int).Div(value.Big(), big.NewInt(scalar.UnitsPerSecond(p.Column)))
	return time.Unix(seconds.Int64(), 0).UTC().Format(layout)
}

// Parse reads a partition's value, as Format writes it or as the value of the column that begins it.
func (p Key) Parse(text string) (scalar.Key, error) {
	if p.Transform == Bucket {
		return scalar.ParseValue(&schema.Column{Kind: schema.Int32}, text)
	}
	if p.Transform == Identity {
		return scalar.ParseValue(p.Column, text)
	}

	spelled := text
	if start, err := time.Parse(periodLayouts[p.Transform], text); err == nil {
		spelled = start.Format(time.DateTime)
	}
	value, err := scalar.ParseValue(p.Column, spelled)
	if err != nil {
		return nil, err
	}
	if start := p.Of(value); !bytes.Equal(start, value) {
		return nil, fmt.Errorf("%q is not the start of a partition of %s; the one that holds it is %s", text, p, p.Format(start))
	}
	return value, nil
}

// Segment is the name of a partition's folder.
func (p Key) Segment(value scalar.Key) string {
	prefix := names.Escape(p.Folder) + "="
	if value == nil {
		return prefix + names.HiveNull
	}

	// Text that a reader would take for NULL has its first letter escaped.
	text := names.Escape(p.Format(value))
	if text == names.HiveNull || strings.EqualFold(text, "null") {
		text = fmt.Sprintf("%%%02X%s", text[0], text[1:])
	}
	return prefix + text
}

// CheckValue refuses a value whose folder's name would be too long.
func (p Key) CheckValue(value scalar.Key) error {
	if length := len(p.Segment(value)); length > names.MaxSegment {
		return fault.Invalid.Errorf("the partition %s would need a folder name of %d bytes, over the limit of %d; partition by bucket(N, …) instead",
			names.Abbreviate(p.Segment(value)), length, names.MaxSegment)
	}
	return nil
}
