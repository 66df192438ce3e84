package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAFileThatNoLakeVouchesForIsReadAsIfItWereAppended(t *testing.T) {
	s := numbers(t, 0)
	s.define(0, 0, numbered("id BIGINT, note VARCHAR, day INT"))

	const pandas = `{"index_columns": [{"kind": "range", "name": "id", "start": 5, "stop": 7, "step": 1}], "columns": []}`
	path := s.duck.Save(filepath.Join(s.dir, "a.parquet"), "SELECT NULL::INT AS NOTE FROM range(2)", "KV_METADATA {pandas: '"+pandas+"'}")
	file := &lakes.File{Location: assert.Must(store.Parse(path)), Size: assert.Must(os.Stat(path)).Size(), Rows: 2}
	file.Interpret = func(*footer.Footer, *schema.Definition) (lakes.Reading, error) {
		return lakes.Reading{AsAppended: true, Constants: map[int64]*string{3: new("9")}}, nil
	}
	s.piece(0, from(0), file, nothing)

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{InPlace: true})
	r.expect(0, "t(id BIGINT, note VARCHAR, day INTEGER): 5,NULL,9 6,NULL,9")
}
