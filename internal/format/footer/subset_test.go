package footer

import (
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestSubset(t *testing.T) {
	original := people(t)
	segments, err := original.Subset(original.Groups[1:], []*schema.Column{original.Columns[2], original.Columns[0]})
	assert.NoError(t, err)
	assert.Equal(t, "contents", contents(t, join(segments, original)), "c0: {city:Quito,zips:[]} {city:null,zips:null}\nc1: 3 4")

	for kind, bounded := range map[string]bool{"INT": true, "DOUBLE": false} {
		f := constant(t, kind, "1")
		segments, err := f.Subset(f.Groups, f.Columns)
		assert.NoError(t, err)
		chunk := reader(t, join(segments, f)).MetaData().RowGroups[0].Columns[0]
		assert.Equal(t, kind+" keeps its bounds", chunk.MetaData.IsSetStatistics(), bounded)
	}
}
