package stage

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// rebase arranges for the old dates that Spark or Hive wrote in the hybrid calendar to be converted.
// A column that has none keeps its bytes, and is not even read if its bounds show that.
func (r *reading) rebase(ctx context.Context, file *File) error {
	calendar := r.parsed.Calendar()
	if calendar == (footer.Calendar{}) || r.parsed.Rows == 0 {
		return nil
	}
	zone, assumed := r.calendarZone(calendar)

	for _, column := range r.parsed.Columns {
		julian, err := r.changedBy(ctx, file, r.mayBeJulian(column, calendar, zone))
		if err != nil {
			return err
		}
		for _, leaf := range julian {
			c := leaf.path.Column()
			r.decode(c, leaf.decoder, c)
			if assumed && c.Kind != schema.Date {
				r.Notice("column %s has old timestamps in Spark's legacy calendar, which were converted as if Spark ran in UTC; "+
					"‹time_zone› names another zone", leaf.path)
			} else {
				r.Notice("column %s has old dates in the legacy calendar of Spark and Hive, which were converted", leaf.path)
			}
		}
	}
	return nil
}

// hybridLeaf is a leaf in the hybrid calendar, with the decoder that makes it Gregorian.
type hybridLeaf struct {
	path    schema.Path
	decoder engine.Decoder
}

// mayBeJulian returns the leaves of a column whose bounds leave room for values that need converting.
func (r *reading) mayBeJulian(column *schema.Column, calendar footer.Calendar, zone *time.Location) (leaves []hybridLeaf) {
	for _, path := range schema.Leaves(column) {
		c := path.Column()
		if r.decoders[c.Id] != nil || !r.parsed.IsHybrid(calendar, c) {
			continue
		}
		decoder, soundFrom := engine.GregorianMoment(zone), int64(engine.ModernStart)
		if c.Kind == schema.Date {
			decoder, soundFrom = engine.GregorianDate, footer.GregorianStart
		}
		if earliest, known := r.parsed.Earliest(c); !known || earliest < soundFrom {
			leaves = append(leaves, hybridLeaf{path, decoder})
		}
	}
	return leaves
}

// calendarZone returns the zone on whose clock the writer changed calendars, and whether that is a guess.
func (r *reading) calendarZone(calendar footer.Calendar) (zone *time.Location, assumed bool) {
	if calendar.ByHive {
		return time.UTC, false
	}
	for _, name := range []string{string(r.parsed.Metadata(footer.SparkZoneKey)), r.in.Options.TimeZone} {
		if zone, known := meaning.JavaZone(name); known {
			return zone, false
		}
	}
	return time.UTC, true
}

// changedBy returns those of one column's leaves that have a value which their decoder changes.
func (r *reading) changedBy(ctx context.Context, file *File, leaves []hybridLeaf) (changed []hybridLeaf, err error) {
	if len(leaves) == 0 {
		return nil, nil
	}
	path, err := r.Subset(ctx, file, r.parsed, r.parsed.Groups, leaves[0].path[:1])
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)

	for _, leaf := range leaves {
		var changes bool
		query := "SELECT EXISTS (FROM " + engine.ReadSQL([]string{path}) + " WHERE " + engine.Changes(footer.SubsetName(0), leaf.path, leaf.decoder) + ")"
		err := r.Engine.With(ctx, func(s *engine.Session) error { return s.Row(query, &changes) })
		if err != nil {
			return nil, unreadable(ctx, err, path)
		}
		if changes {
			changed = append(changed, leaf)
		}
	}
	return changed, nil
}

// noteHiveZone tells of timestamps that Hive and Trino show in the zone that they wrote them in.
func (r *reading) noteHiveZone(path schema.Path, to *schema.Column) {
	if !r.parsed.IsInt96(path.Column()) || to.Kind == schema.TimestampTZ {
		return
	}
	name := string(r.parsed.Metadata(footer.HiveZoneKey))
	if !slices.Contains([]string{"", "Z", "UTC", "GMT", "Etc/UTC", "Etc/GMT"}, name) {
		r.Notice("column %s is in UTC, though its writer shows it in the time zone %q", path, names.Abbreviate(name))
	}
}
