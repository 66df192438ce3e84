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

// rebase arranges for the old dates that Spark or Hive wrote in the hybrid calendar, which is Julian before
// 1582, to be converted. A column that has none keeps its bytes, and is not even read if its bounds show that.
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

		decoder, unchangedFrom := toGregorian(c, zone)
		earliest, known := r.parsed.Earliest(c)
		if !known || earliest < unchangedFrom {
			leaves = append(leaves, hybridLeaf{path: path, decoder: decoder})
		}
	}
	return leaves
}

// toGregorian returns the decoder for a date or a timestamp, and the value from which that changes nothing.
func toGregorian(c *schema.Column, zone *time.Location) (decoder engine.Decoder, unchangedFrom int64) {
	if c.Kind == schema.Date {
		return engine.GregorianDate, footer.GregorianStart
	}
	return engine.GregorianMoment(zone), engine.ModernStart
}

// calendarZone returns the zone on whose clock the writer changed calendars, and whether that is a guess.
func (r *reading) calendarZone(calendar footer.Calendar) (zone *time.Location, assumed bool) {
	if calendar.ByHive {
		return time.UTC, false
	}

	recorded := string(r.parsed.Metadata(footer.SparkZoneKey))
	for _, name := range []string{recorded, r.in.Options.TimeZone} {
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

	column := leaves[0].path[0]
	path, err := r.Subset(ctx, file, r.parsed, r.parsed.Groups, []*schema.Column{column})
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)

	for _, leaf := range leaves {
		changes, err := r.hasRowWhere(ctx, path, engine.Changes(footer.SubsetName(0), leaf.path, leaf.decoder))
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
	isUTC := slices.Contains([]string{"", "Z", "UTC", "GMT", "Etc/UTC", "Etc/GMT"}, name)
	if !isUTC {
		r.Notice("column %s is in UTC, though its writer shows it in the time zone %q", path, names.Abbreviate(name))
	}
}
