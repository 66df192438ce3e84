package stage

import (
	"al.essio.dev/pkg/shellescape"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// newColumns returns the file's columns as a table would have them. It spoils the footer for other uses.
func (r *reading) newColumns(table []*schema.Column) []*schema.Column {
	columns := r.meant.TableColumns(r.parsed)
	for path := range schema.All(r.parsed.Columns) {
		c := path.Column()
		isNotable := c.Comment != "" || r.meant.Ordered[c]
		if isNotable && r.isNew(path, table) {
			r.announce(path, r.meant.Columns[c])
		}
	}
	r.remarkOnIndex(table)
	return columns
}

// isNew reports whether a table is to get one of the file's columns, with a type that the user has not chosen.
func (r *reading) isNew(path schema.Path, table []*schema.Column) bool {
	if r.in.Options.NamesType(path[0].Name) {
		return false
	}

	_, err := schema.Descend(table, path.Names())
	return err != nil
}

// announce tells what becomes of a new column whose meaning no type has. It names no unit, since another file may settle that.
func (r *reading) announce(path schema.Path, m meaning.Meaning) {
	const counts = "column %s holds durations, which are stored as counts of the unit that its comment names"
	switch {
	case m.Sort == meaning.Duration && len(path) == 1:
		r.Notice(counts+"; with ‹type› %s, a new column is an INTERVAL instead", path, shellescape.Quote(path[0].Name+"=INTERVAL"))
	case m.Sort == meaning.Duration:
		r.Notice(counts, path)
	case m.IsPeriod():
		r.Notice("column %s is the %s, a count of periods since 1970; for timestamps, write .dt.to_timestamp() of it", path, m.Comment())
	case m.Sort == meaning.Foreign:
		r.Notice("column %s is the %s, as its comment says", path, m.Comment())
	default:
		r.Notice("column %s is an ordered categorical; its values are kept, and the order of its categories is not", path)
	}
}

// interpret settles how one of the file's columns, which is labelled, becomes the table's.
func (r *reading) interpret(path schema.Path, to *schema.Column) error {
	from := path.Column()
	m := r.meant.Columns[from]
	switch m.Sort {
	case 0: // its Parquet type says all
		return nil
	case meaning.Unknowable:
		return fault.Invalid.Errorf("column %s: %s", path, m.Note)
	case meaning.Duration:
		return r.interpretDuration(path, m, to)
	case meaning.Foreign:
		return r.compareComments(path, m, to)
	default:
		r.interpretTyped(path, m, to)
		return nil
	}
}

// decode has a column's values pass through a decoder, which gives them another type.
func (r *reading) decode(c *schema.Column, decoder engine.Decoder, decoded *schema.Column) {
	r.decoders[c.Id] = decoder
	r.parsed.Recast(c, decoded)
}

func (r *reading) interpretDuration(path schema.Path, m meaning.Meaning, to *schema.Column) error {
	from := path.Column()
	storedAsTime := from.Kind == schema.Time
	if storedAsTime {
		r.parsed.AsCounts(from)
	}

	unit := schema.UnitOf(to)
	switch {
	case to.Kind == schema.Interval:
		r.decode(from, engine.Interval(m.Unit), to)
	case storedAsTime && schema.FamilyOf(to) == schema.Times:
		r.decode(from, engine.Clock(m.Unit), &schema.Column{Kind: schema.Time})
	case !schema.IsNumber(to):
		return fault.Invalid.Errorf("column %s is a %s in the file but %s in the table; cast it, or use another table",
			path, m.Comment(), schema.TypeSQL(to))
	case unit == m.Unit: // the counts are right as they are
	case !m.Unit.ConvertsTo(unit):
		return r.compareComments(path, m, to)
	default:
		decoder, decoded := engine.Rescale(m.Unit, unit, to)
		r.decode(from, decoder, decoded)
	}
	return nil
}

// compareComments refuses stored values that mean something else than those in the table's column.
func (r *reading) compareComments(path schema.Path, m meaning.Meaning, to *schema.Column) error {
	if m.IsRecordedOn(to) {
		return nil
	}
	if meaning.IsRecorded(to) {
		return m.Clash(path, to)
	}
	r.Notice("column %s is a %s, and is taken as it is stored, since the table's column does not say what it holds; "+
		"if its other rows are the same, %s", path, m.Comment(), m.HowToRecord(path))
	return nil
}

// interpretTyped decodes a column whose meaning is one of the types, unless the table wants what is stored.
func (r *reading) interpretTyped(path schema.Path, m meaning.Meaning, to *schema.Column) {
	from := path.Column()
	if m.Sort == meaning.Document { // text converts to JSON as it is, with a check
		return
	}
	if !schema.Converts(m.Type, to) && schema.Converts(from, to) {
		r.Notice("column %s stands for a %s, and is taken as the %s that is stored, to suit the table",
			path, schema.TypeSQL(m.Type), schema.TypeSQL(from))
		return
	}
	r.decode(from, decoderOf(m), m.Type)
}

func decoderOf(m meaning.Meaning) engine.Decoder {
	switch m.Sort {
	case meaning.Moment:
		return engine.Moment(m.Unit, m.Type)
	case meaning.Clock:
		return engine.Clock(m.Unit)
	case meaning.Flag:
		return engine.Flag
	case meaning.UUID:
		return engine.UUID
	default:
		return engine.WideInteger(m.Sort == meaning.Int128)
	}
}
