package lakes_test

import (
	"bytes"
	"testing"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestATableCanOverruleTheZoneOfAFile(t *testing.T) {
	columnOf := func(kind schema.Kind) []*schema.Column { return []*schema.Column{{Id: 1, Name: "at", Kind: kind}} }
	for _, c := range []struct {
		file, table schema.Kind
		keepsChunks bool
	}{
		{schema.Timestamp, schema.TimestampTZ, true},
		{schema.TimestampNS, schema.TimestampTZ, false},
		{schema.TimestampTZ, schema.Timestamp, false},
	} {
		file := assert.Must(footer.Constant(columnOf(c.file), nil, 1))
		parsed := assert.Must(footer.Read(bytes.NewReader(file), int64(len(file))))
		table := columnOf(c.table)

		reading := lakes.Reading{Mappings: lakes.MapByName(table)}
		assert.Fails(t, reading.Bind(parsed, table), "in the file, but")

		reading.IgnoresZones = true
		assert.NoError(t, reading.Bind(parsed, table))
		assert.Equal(t, "whether the chunks stay", parsed.Reusable(parsed.Columns[0], table[0]), c.keepsChunks)
	}
}
