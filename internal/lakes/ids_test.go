package lakes_test

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAnIDFollowsFromTheColumnsPath(t *testing.T) {
	point := func() *schema.Column {
		return &schema.Column{Name: "point", Kind: schema.Struct, Children: []*schema.Column{{Name: "x"}}}
	}
	before := lakes.NumberByName([]*schema.Column{{Name: "x"}, point()}, nil).Columns
	after := lakes.NumberByName([]*schema.Column{{Name: "new"}, point(), {Name: "X"}}, nil).Columns

	assert.Equal(t, "a moved column", after[2].Id, before[0].Id)
	assert.Equal(t, "a field", after[1].Children[0].Id, before[1].Children[0].Id)
	assert.Equal(t, "a field has the id of a column of its name", before[0].Id == before[1].Children[0].Id, false)
}

func TestColumnsWhoseHashesCollideGetIDsOfTheirOwn(t *testing.T) {
	var columns []*schema.Column
	for i := range 200_000 { // about twenty pairs collide
		columns = append(columns, &schema.Column{Name: fmt.Sprint("c", i)})
	}

	ids := map[int64]bool{}
	for _, c := range lakes.NumberByName(columns, nil).Columns {
		ids[c.Id] = true
	}
	assert.Equal(t, "distinct ids", len(ids), len(columns))
}
