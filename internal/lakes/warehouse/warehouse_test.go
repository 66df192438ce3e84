package warehouse_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/lakes/warehouse"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

// fixture is a warehouse over a whole shelf.
type fixture struct {
	*rig.Shelf
	t         *testing.T
	access    *lakestest.Access
	warehouse lakes.Warehouse
}

// opened says what a warehouse has asked to be opened.
type opened struct {
	lakes.Lake
	kind   layout.Kind
	folder string
}

func newFixture(t *testing.T, shelf *rig.Shelf) *fixture {
	top := assert.Must(store.Parse(shelf.URL("")))
	open := func(_ context.Context, kind layout.Kind, folder store.Location, _ names.Table) (lakes.Lake, error) {
		key, _ := top.KeyOf(folder.String())
		return opened{kind: kind, folder: key}, nil
	}

	access := lakestest.NewAccess(t)
	return &fixture{Shelf: shelf, t: t, access: access, warehouse: assert.Must(warehouse.New(t.Context(), access.Access, top, open))}
}

func onEachShelf(t *testing.T, test func(*testing.T, *fixture)) {
	for name, newShelf := range rig.Shelves {
		t.Run(name, func(t *testing.T) { test(t, newFixture(t, newShelf(t))) })
	}
}

// all spells every table, as schema/table.
func (f *fixture) all() string {
	var all []string
	for _, schema := range assert.Must(f.warehouse.Schemas(f.t.Context())) {
		for _, table := range assert.Must(f.warehouse.Tables(f.t.Context(), schema)) {
			all = append(all, schema+"/"+table)
		}
	}
	return strings.Join(all, " ")
}

func table(text string) names.Table {
	schema, name, _ := strings.Cut(text, "/")
	return names.Table{Schema: schema, Name: name}
}

func (f *fixture) find(name string) (string, error) {
	found, err := f.warehouse.FindTable(f.t.Context(), table(name))
	return found.Schema + "/" + found.Name, err
}

func (f *fixture) open(name string) (lakes.Lake, error) {
	return f.warehouse.Open(f.t.Context(), table(name))
}

func TestTablesAndSchemasMix(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch(
			"clicks/_delta_log/0.json", "clicks/aB/a.parquet", "logs/2026/01/a.parquet", "old.db/a.parquet",
			"main/users/a.parquet", "sales.db/orders/metadata/v1.metadata.json", "sales/returns/east/a.parquet",
			"_staging/t/a.parquet", ".trash/a.parquet", "sales/_tmp/a.parquet", "docs/a.txt", "sales/docs/a.txt", "README.md",
		)
		assert.Equal(t, "tables", f.all(), "main/clicks main/logs main/old.db main/users sales/orders sales/returns")

		for name, want := range map[string]opened{
			"main/clicks":   {kind: layout.Delta, folder: "clicks"},
			"main/logs":     {kind: layout.Parquet, folder: "logs"},
			"main/users":    {kind: layout.Parquet, folder: "main/users"},
			"sales/orders":  {kind: layout.Iceberg, folder: "sales.db/orders"},
			"sales/returns": {kind: layout.Parquet, folder: "sales/returns"},
		} {
			assert.Equal(t, "found", assert.Must(f.find(name)), name)
			assert.Equal(t, "found in capitals", assert.Must(f.find(strings.ToUpper(name))), name)
			assert.Equal(t, name, assert.Must(f.open(name)), lakes.Lake(want))
		}
		assert.Equal(t, "by its folder's name", assert.Must(f.find("sales.db/orders")), "sales/orders")

		for _, name := range []string{"main/sales", "main/docs", "clicks/aB", "logs/2026", "_staging/t", "sales/_tmp", "main/..", "main/main/users", "main/", "x/y"} {
			assert.FailsAs(t, assert.ErrOf(f.find(name)), fault.ErrNotFound, "has no")
			assert.FailsAs(t, assert.ErrOf(f.open(name)), fault.ErrNotFound, "has no")
		}
	})
}

func TestNamesThatDifferOnlyInCaseGoByTheirSpelling(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch("Events/a.parquet", "events/a.parquet", "Sales/t/a.parquet", "sales/t/a.parquet")
		assert.Equal(t, "tables", f.all(), "Sales/t main/Events main/events sales/t")
		assert.Equal(t, "as it is spelled", assert.Must(f.find("main/Events")), "main/Events")
		assert.FailsAs(t, assert.ErrOf(f.find("main/EVENTS")), fault.ErrNotFound, "but it has Events and events")
		assert.FailsAs(t, assert.ErrOf(f.find("SALES/t")), fault.ErrNotFound, "but it has Sales and sales")
	})
}

func TestWhatCannotBeReadIsListedAndFailsAlone(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch("good/a.parquet", "twice/a.parquet", "main/twice/a.parquet", "hudi/.hoodie/a", "hudi/a.parquet", "root/log/0000000000000/0000000000000001")
		assert.Equal(t, "tables", f.all(), "main/good main/hudi main/root main/twice")

		assert.Must(f.open("main/good"))
		for name, why := range map[string]string{
			"main/hudi":  f.Shown("hudi") + " holds files of a Hudi table",
			"main/root":  f.Shown("root") + " is an rlfs root",
			"main/twice": "both " + f.Shown("main/twice") + " and " + f.Shown("twice"),
		} {
			assert.Equal(t, "found", assert.Must(f.find(name)), name)
			assert.FailsAs(t, assert.ErrOf(f.open(name)), fault.ErrInvalid, why)
		}
	})
}

func TestAFolderThatMayNotBeListedFailsAlone(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	f.Touch("open/a.parquet", "secret/a.parquet")
	f.Bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		prefix := r.URL.Query().Get("prefix")
		isAllowed := prefix == "" || strings.HasPrefix(prefix, "open/")
		return !isAllowed && rig.Refuse(w, http.StatusForbidden, "AccessDenied")
	})

	assert.Equal(t, "tables", f.all(), "main/open main/secret")
	assert.Must(f.open("main/open"))
	assert.FailsAs(t, assert.ErrOf(f.open("main/secret")), store.ErrDenied, "secret")
}

func TestEmptyFoldersAndLinksOnADisk(t *testing.T) {
	f := newFixture(t, rig.LocalShelf(t))
	f.Touch("v2/a.parquet")
	assert.NoError(t, os.MkdirAll(f.URL("empty/deeper"), 0o777))
	assert.NoError(t, os.Symlink("v2", f.URL("latest")))
	assert.NoError(t, os.Symlink(t.TempDir(), f.URL("outside")))

	assert.Equal(t, "tables", f.all(), "main/latest main/outside main/v2")
	assert.FailsAs(t, assert.ErrOf(f.open("main/outside")), fault.ErrInvalid, "give it as a source of its own")
}

func TestTablesComeAndGo(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch("a/a.parquet")
		assert.FailsAs(t, assert.ErrOf(f.find("main/b")), fault.ErrNotFound, "")
		f.Touch("b/a.parquet")
		assert.Equal(t, "found", assert.Must(f.find("main/b")), "main/b")
		assert.Equal(t, "tables", f.all(), "main/a main/b")

		f.Delete("a/a.parquet")
		assert.FailsAs(t, assert.ErrOf(f.find("main/a")), fault.ErrNotFound, "")
		assert.Equal(t, "tables", f.all(), "main/b")
	})
}

func TestASecondListingProbesNoTableAgain(t *testing.T) {
	f := newFixture(t, rig.BucketShelf(t))
	for i := range 50 {
		f.Touch(fmt.Sprintf("t%d/_delta_log/0.json", i))
	}
	assert.Must(f.warehouse.Schemas(t.Context()))
	assert.Equal(t, "requests", f.access.Requests(), 1+50)

	assert.Equal(t, "tables", len(assert.Must(f.warehouse.Tables(t.Context(), "main"))), 50)
	assert.Equal(t, "requests with those for main/ and main.db/", f.access.Requests(), 1+50+3)
}
