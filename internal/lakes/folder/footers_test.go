package folder

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestFilesThatComeOneByOneShareTheirShape(t *testing.T) {
	shelf := rig.LocalShelf(t)
	data := rig.NewDuck(t).ParquetOf("SELECT 1 AS id")
	location := assert.Must(store.Parse(shelf.URL("t")))
	followed := assert.Must(New(t.Context(), lakestest.NewAccess(t).Access, location, names.Table{Schema: "main", Name: "t"}))

	shapes := map[*shape]bool{}
	for i := range 3 {
		shelf.Put(fmt.Sprintf("t/%d.parquet", i), data)
		found := assert.Must(followed.Look(t.Context()))
		opened := assert.Must(found.Open(t.Context(), found.Summary().Versions))
		for _, f := range opened.(*source).files {
			shapes[f.shape] = true
		}
	}
	assert.Equal(t, "shapes", len(shapes), 1)
}
