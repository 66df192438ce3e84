package meaning

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// UnnamedIndex is the column in which pyarrow stores a pandas index that has no name.
const UnnamedIndex = "__index_level_0__"

var unnamedLevel = regexp.MustCompile(`^__index_level_\d+__$`)

// IsUnnamedIndex reports whether a column has the name that pyarrow makes up for a level of an index.
func IsUnnamedIndex(name string) bool { return unnamedLevel.MatchString(name) }

const pandasPeriod = "pandas.period"

// IsPeriod reports whether values are pandas' periods, which are stored as counts since 1970.
func (m Meaning) IsPeriod() bool { return m.Sort == Foreign && strings.HasPrefix(m.Note, pandasPeriod) }

// Range is a pandas RangeIndex: evenly spaced integers, of which only the ends and the step are stored.
type Range struct {
	// Name is empty if it has none.
	Name              string
	Start, Stop, Step int64
}

// IsDefault reports whether the index is the one that pandas gives every new frame.
func (r *Range) IsDefault() bool { return r.Name == "" && r.Start == 0 && r.Step == 1 }

// Covers reports whether the index has a value for each of so many rows, and no more. It does not
// once a frame has been filtered, split or written in parts under its old metadata.
func (r *Range) Covers(rows int64) bool {
	if r.Step == 0 {
		return false
	}
	span := new(big.Int).Sub(big.NewInt(r.Stop), big.NewInt(r.Start))
	length, rest := new(big.Int).QuoRem(span, big.NewInt(r.Step), new(big.Int))
	if span.Sign() != big.NewInt(r.Step).Sign() {
		return rows == 0
	}
	if rest.Sign() != 0 {
		length.Add(length, big.NewInt(1))
	}
	return length.Cmp(big.NewInt(rows)) == 0
}

type pandasFrame struct {
	Indexes []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Field      string `json:"field_name"`
		NumpyType  string `json:"numpy_type"`
		PandasType string `json:"pandas_type"`
	} `json:"columns"`
}

// OfFrame returns what pandas' metadata says of the index alone.
func OfFrame(metadata string) *File {
	f := &File{}
	var frame pandasFrame
	if json.Unmarshal([]byte(metadata), &frame) == nil {
		f.readIndex(frame)
	}
	return f
}

func (f *File) readIndex(frame pandasFrame) {
	f.Range = frame.rangeIndex()
	f.indexes = map[string]bool{}
	for _, index := range frame.Indexes {
		var name string
		if json.Unmarshal(index, &name) == nil {
			f.indexes[name] = true
		}
	}
}

func (frame pandasFrame) rangeIndex() *Range {
	for _, encoded := range frame.Indexes {
		var index struct {
			Kind              string
			Name              json.RawMessage // a label can be a number or a tuple
			Start, Stop, Step int64
		}
		if json.Unmarshal(encoded, &index) != nil || index.Kind != "range" {
			continue
		}
		r := &Range{Start: index.Start, Stop: index.Stop, Step: index.Step}
		if json.Unmarshal(index.Name, &r.Name) != nil {
			r.Name = string(index.Name)
		}
		return r
	}
	return nil
}

// readPandas leaves the types to the Arrow schema, if there is one, since pandas' go stale in a cast.
func (f *File) readPandas(parsed *footer.Footer, hasArrow bool) {
	encoded := parsed.Metadata(footer.PandasKey)
	if encoded == nil {
		return
	}
	var frame pandasFrame
	if json.Unmarshal(encoded, &frame) != nil {
		f.Unread = append(f.Unread, footer.PandasKey)
		return
	}

	f.readIndex(frame)
	f.MovedDurations = map[string]bool{}
	named := byName(parsed.Columns)
	for _, about := range frame.Columns {
		c := named[about.Field]
		if c == nil && timedeltaUnits[about.NumpyType] != "" {
			f.MovedDurations[about.Field] = true
		}
		if c == nil || hasArrow {
			continue
		}
		if m := numpyMeaning(about.NumpyType, c); m.Sort != 0 {
			f.Columns[c] = m
		}
		if about.PandasType == "datetimetz" && schema.FamilyOf(c) == schema.Timestamps {
			f.InUTC[c] = true
		}
	}
}

var timedeltaUnits = map[string]schema.Unit{
	"timedelta64[s]": schema.Seconds, "timedelta64[ms]": schema.Milliseconds,
	"timedelta64[us]": schema.Microseconds, "timedelta64[ns]": schema.Nanoseconds,
}

func numpyMeaning(numpyType string, c *schema.Column) Meaning {
	unit, isTimedelta := timedeltaUnits[numpyType]
	frequency, isPeriod := strings.CutPrefix(numpyType, "period[")
	switch {
	case isPeriod && c.Kind == schema.Int64:
		return OfForeignType(pandasPeriod, fmt.Sprintf(`{"freq":%q}`, strings.TrimSuffix(frequency, "]")))
	case isTimedelta && c.Kind == schema.Int64:
		return Meaning{Sort: Duration, Unit: unit}
	case !isTimedelta || c.Kind != schema.Time:
		return Meaning{}
	case unit.Digits() < schema.Microseconds.Digits():
		return Meaning{Sort: Unknowable, Note: "fastparquet labels a " + numpyType +
			" as microseconds without converting it; write it with engine='pyarrow', or after .dt.as_unit('us')"}
	}
	return Meaning{Sort: Duration, Unit: schema.Microseconds} // fastparquet stores a timedelta as a time of day
}
