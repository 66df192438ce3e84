package footer

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Parquet's dates are Gregorian all the way back. Spark 2, Spark's LEGACY mode and Hive use Java's
// hybrid calendar instead, which is Julian before 15 October 1582, and say so only under these keys.
const (
	sparkVersionKey     = "org.apache.spark.version"
	sparkLegacyKey      = "org.apache.spark.legacyDateTime"
	sparkLegacyInt96Key = "org.apache.spark.legacyINT96"
	hiveProlepticKey    = "writer.date.proleptic"
	hiveConversionKey   = "writer.zone.conversion.legacy"

	// SparkZoneKey names the zone on whose clock Spark changed calendars.
	SparkZoneKey = "org.apache.spark.timeZone"
	// HiveZoneKey names the zone from which Hive or Trino turned timestamps into UTC.
	HiveZoneKey = "writer.time.zone"
)

// GregorianStart is 15 October 1582, in seconds since 1970.
const GregorianStart = -141427 * scalar.SecondsADay

// Calendar says which of a file's values are in the hybrid calendar.
type Calendar struct {
	dates, timestamps, int96 bool
	// ByHive is set if Hive wrote them, which changes calendars on the clock of UTC.
	ByHive bool
}

// Calendar follows the rules by which Spark and Hive read their own files.
func (f *Footer) Calendar() Calendar {
	legacy := f.Metadata(sparkLegacyKey) != nil || f.bySparkBefore(3, 0)
	legacyInt96 := f.Metadata(sparkLegacyInt96Key) != nil || f.bySparkBefore(3, 1)
	if legacy || legacyInt96 {
		return Calendar{dates: legacy, timestamps: legacy, int96: legacyInt96}
	}

	byHive := f.Metadata(hiveProlepticKey) != nil // not HiveZoneKey, which Trino writes beside Gregorian values
	return Calendar{dates: string(f.Metadata(hiveProlepticKey)) == "false", int96: byHive, ByHive: byHive}
}

func (f *Footer) bySparkBefore(major, minor int) bool {
	version := f.Metadata(sparkVersionKey)
	if version == nil { // early releases of Spark 2 left only their schema
		return f.Metadata(SparkSchemaKey) != nil && bytes.HasPrefix(f.meta.bytes(fileCreatedBy), []byte("parquet-mr"))
	}
	var itsMajor, itsMinor int
	if _, err := fmt.Sscanf(string(version), "%d.%d", &itsMajor, &itsMinor); err != nil {
		return false
	}
	if itsMajor != major {
		return itsMajor < major
	}
	return itsMinor < minor
}

// IsHybrid reports whether one of the file's columns is in the hybrid calendar.
func (f *Footer) IsHybrid(calendar Calendar, c *schema.Column) bool {
	switch {
	case f.IsInt96(c):
		return calendar.int96
	case c.Kind == schema.Date:
		return calendar.dates
	}
	isInstant := c.Kind == schema.TimestampTZ || f.IsBareTimestamp(c)
	return calendar.timestamps && isInstant
}

// Earliest returns a date's or a timestamp's least bound in seconds since 1970, or false if a row
// group that has values lacks one.
func (f *Footer) Earliest(c *schema.Column) (seconds int64, known bool) {
	shape := f.forms[c]
	if f.IsInt96(c) {
		return 0, false
	}

	least := int64(math.MaxInt32)
	for _, group := range f.Groups {
		meta := group.chunks[shape.leaf].meta()
		stats := meta.object(metaStats)
		if stats.intOr(statsNulls, -1) == meta.intOr(metaValues, 0) {
			continue
		}
		low, _ := f.bounds(c, stats)
		if low == nil {
			return 0, false
		}
		least = min(least, low.Int())
	}

	if c.Kind == schema.Date {
		return least * scalar.SecondsADay, true
	}
	return least/shape.perSecond - 1, true // the division rounds towards 1970
}

// keepsJulianDates reports whether an edit reuses chunks that are known to hold Julian dates. Only a
// file that came in unconverted has any, as an imported one does.
func (e Edit) keepsJulianDates(sources []leafSource) bool {
	calendar := e.From.Calendar()
	return slices.ContainsFunc(sources, func(source leafSource) bool {
		if !source.isOriginal() {
			return false
		}
		c := e.From.paths[source.form.leaf].Column()
		if !e.From.IsHybrid(calendar, c) {
			return false
		}
		earliest, known := e.From.Earliest(c)
		return known && earliest < GregorianStart-1
	})
}

// calendarKeys returns the keys that would have a reader shift the Gregorian dates of an edited file.
func (f *Footer) calendarKeys() []string {
	keys := []string{sparkLegacyKey, sparkLegacyInt96Key, SparkZoneKey, HiveZoneKey, hiveConversionKey}
	if f.bySparkBefore(3, 1) {
		keys = append(keys, sparkVersionKey)
	}
	if string(f.Metadata(hiveProlepticKey)) == "false" {
		keys = append(keys, hiveProlepticKey)
	}
	return keys
}
