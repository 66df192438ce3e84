package meaning

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

const pandasPeriod = "pandas.period"

// IsPeriod reports whether values are pandas' periods, which are stored as counts since 1970.
func (m Meaning) IsPeriod() bool { return m.Sort == Foreign && strings.HasPrefix(m.Note, pandasPeriod) }

// pandasFrame is pandas' metadata.
type pandasFrame struct {
	Indexes []json.RawMessage `json:"index_columns"`
	Columns []pandasColumn    `json:"columns"`
}

type pandasColumn struct {
	Field      string `json:"field_name"`
	NumpyType  string `json:"numpy_type"`
	PandasType string `json:"pandas_type"`
}

// readPandas leaves the types to the Arrow schema, if there is one, since a cast updates that but not pandas' metadata.
func (f *File) readPandas(parsed *footer.Footer, hasArrow bool) {
	encoded := parsed.Metadata(footer.PandasKey)
	if encoded == nil {
		return
	}

	var frame pandasFrame
	if err := json.Unmarshal(encoded, &frame); err != nil {
		f.Unread = append(f.Unread, footer.PandasKey)
		return
	}
	f.readIndex(frame)

	f.MovedDurations = map[string]bool{}
	named := byName(parsed.Columns)
	for _, about := range frame.Columns {
		c, isStored := named[about.Field]
		_, isTimedelta := timedeltaUnits[about.NumpyType]
		switch {
		case isStored && !hasArrow:
			f.matchPandas(about, c)
		case !isStored && isTimedelta:
			f.MovedDurations[about.Field] = true
		}
	}
}

func (f *File) matchPandas(about pandasColumn, c *schema.Column) {
	if m := numpyMeaning(about.NumpyType, c); m.Sort != 0 {
		f.Columns[c] = m
	}
	if about.PandasType == "datetimetz" && schema.FamilyOf(c) == schema.Timestamps {
		f.InUTC[c] = true
	}
}

var timedeltaUnits = map[string]schema.Unit{
	"timedelta64[s]":  schema.Seconds,
	"timedelta64[ms]": schema.Milliseconds,
	"timedelta64[us]": schema.Microseconds,
	"timedelta64[ns]": schema.Nanoseconds,
}

func numpyMeaning(numpyType string, c *schema.Column) Meaning {
	unit, isTimedelta := timedeltaUnits[numpyType]
	frequency, isPeriod := strings.CutPrefix(numpyType, "period[")
	switch {
	case isPeriod && c.Kind == schema.Int64:
		return OfForeignType(pandasPeriod, fmt.Sprintf(`{"freq":%q}`, strings.TrimSuffix(frequency, "]")))
	case isTimedelta && c.Kind == schema.Int64:
		return Meaning{Sort: Duration, Unit: unit}
	case isTimedelta && c.Kind == schema.Time:
		return fastparquetDuration(numpyType, unit)
	}
	return Meaning{}
}

// fastparquetDuration is for a timedelta that fastparquet has stored as a time of day.
func fastparquetDuration(numpyType string, unit schema.Unit) Meaning {
	if unit.Digits() >= schema.Microseconds.Digits() {
		return Meaning{Sort: Duration, Unit: schema.Microseconds}
	}
	return Meaning{
		Sort: Unknowable,
		Note: "fastparquet labels a " + numpyType + " as microseconds without converting it; write it with engine='pyarrow', or after .dt.as_unit('us')",
	}
}
