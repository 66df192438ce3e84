package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// duckLakeOf makes a DuckLake whose table t has one file, without field ids, and returns its catalog's path.
func duckLakeOf(t *testing.T, duck *rig.Duck, columns, oneRow string) string {
	dir := rig.TempDir(t)
	file := duck.Save(filepath.Join(dir, "main/t/a.parquet"), oneRow)
	table := &description.Table{
		Name:    names.Table{Schema: "main", Name: "t"},
		Columns: numbered(columns),
		Files:   []description.File{{Name: "a.parquet", Rows: 1, Size: assert.Must(os.Stat(file)).Size()}},
	}
	snapshot := &description.Snapshot{Schemas: []description.Schema{{Name: "main", Members: []description.Member{{Table: table}}}}}

	db := engine.New(engine.Options{Dirs: []string{dir}, Memory: 256 << 20})
	defer db.Close()
	path := filepath.Join(dir, "catalog")
	assert.NoError(t, db.With(t.Context(), func(s *engine.Session) error {
		return render.Catalog(s, path, snapshot, render.Options{DataPath: dir})
	}))
	return path
}

func TestManyNoticesOfASourceHideNoneOfAnotherKind(t *testing.T) {
	duck := rig.NewDuck(t)
	request := &api.ImportRequest{Catalog: duckLakeOf(t, duck, "a INT, b INT, c INT, d INT, e INT, f INT, g INT", "SELECT 1 AS a")}
	duck.Exec(`ATTACH %s AS c;
		UPDATE c.ducklake_column SET default_value = 'f()', default_value_type = 'expression' WHERE column_name <> 'g';
		UPDATE c.ducklake_column SET column_type = 'int128' WHERE column_name = 'g';
		DETACH c`, rig.Quote(request.Catalog))

	r := newRoot(t, duck)
	job := r.shop.NewJob()
	defer job.Close()
	origin := assert.Must(OpenOrigin(t.Context(), job, request, 256<<20))
	defer origin.Close(t.Context())
	response := assert.Must(origin.Import(t.Context(), r.writer(job), request))

	assert.Equal(t, "the notices", response.Notices, []string{
		"table main.t: the default of column a, f(), is not a constant of its type, and is left out",
		"table main.t: the default of column b, f(), is not a constant of its type, and is left out",
		"table main.t: the default of column c, f(), is not a constant of its type, and is left out",
		"table main.t: the default of column d, f(), is not a constant of its type, and is left out",
		"table main.t: the default of column e, f(), is not a constant of its type, and is left out",
		"and 1 more like that",
		"table main.t: column g has 128-bit integers, which Parquet lacks, and becomes DECIMAL(38,0)",
		"table main.t has files with neither field ids nor a name mapping, whose columns are taken by position",
	})
}
