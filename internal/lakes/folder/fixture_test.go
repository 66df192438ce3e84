package folder_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/folder"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

// fixture is the folder t on a shelf, and a lake over it.
type fixture struct {
	*rig.Shelf
	t      *testing.T
	duck   *rig.Duck
	access *lakestest.Access
	lake   lakes.Lake
}

func newFixture(t *testing.T, shelf *rig.Shelf) *fixture {
	f := &fixture{Shelf: shelf, t: t, duck: rig.NewDuck(t), access: lakestest.NewAccess(t)}
	f.lake = f.newLake("t")
	return f
}

func onEachShelf(t *testing.T, test func(*testing.T, *fixture)) {
	for name, newShelf := range rig.Shelves {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, newShelf(t))) })
	}
}

func (f *fixture) newLake(key string) lakes.Lake {
	location := assert.Must(store.Parse(f.URL(key)))
	return assert.Must(folder.New(f.t.Context(), f.access.Access, location, names.Table{Schema: "main", Name: "t"}))
}

// write puts a file of one row in the folder.
func (f *fixture) write(key, values string) { f.Put("t/"+key, f.duck.ParquetOf("SELECT "+values)) }

func (f *fixture) look() lakes.State {
	f.t.Helper()
	state, err := f.lake.Look(f.t.Context())
	assert.NoError(f.t, err)
	return state
}

func (f *fixture) version() lakes.Version { return f.look().Summary().Versions[0] }

func (f *fixture) open() (lakes.Source, error) {
	state, err := f.lake.Look(f.t.Context())
	if err != nil {
		return nil, err
	}
	return state.Open(f.t.Context(), state.Summary().Versions)
}

func (f *fixture) define() (*schema.Definition, error) {
	source, err := f.open()
	if err != nil {
		return nil, err
	}
	return source.Define(lakes.OnlyTable, source.Outline().Versions.Newest(), f.access.Notice)
}

// columns spells the table's, with a star for each that it is partitioned by.
func (f *fixture) columns() string {
	f.t.Helper()
	definition, err := f.define()
	assert.NoError(f.t, err)

	var spelt []string
	for _, c := range definition.Columns {
		text := fmt.Sprint(c.Name, " ", schema.TypeSQL(c))
		for _, key := range definition.PartitionBy {
			if key.ColumnId == c.Id {
				text += "*"
			}
		}
		spelt = append(spelt, text)
	}
	return strings.Join(spelt, ", ")
}

func (f *fixture) pieces() []*lakes.Piece {
	f.t.Helper()
	source, err := f.open()
	assert.NoError(f.t, err)
	return assert.Must(source.Pieces(f.t.Context(), []int64{lakes.OnlyTable}, source.Outline().Versions, nil))
}

// files spells the names of the table's.
func (f *fixture) files() string {
	f.t.Helper()
	var found []string
	for _, piece := range f.pieces() {
		found = append(found, path.Base(piece.File.Location.String()))
	}
	return strings.Join(found, " ")
}

// requests counts those that a call makes.
func (f *fixture) requests(call func()) int64 {
	before := f.access.Requests()
	call()
	return f.access.Requests() - before
}

func (f *fixture) wasTold(words string) {
	f.t.Helper()
	notices := strings.Join(f.access.Notices(), "\n")
	if strings.Count(notices, words) != 1 {
		f.t.Errorf("the notices should say %q once:\n%s", words, notices)
	}
}
