package locate

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/lakes/folder"
	"github.com/rlfs/rlfs/internal/lakes/icebergrest"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/lakes/warehouse"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (r *request) openDuckLake(ctx context.Context) (Found, error) {
	lake, err := ducklake.New(ctx, r.access, r.text, r.dataPath)
	return Found{Lake: lake}, err
}

func (r *request) openREST(ctx context.Context) (Found, error) {
	if err := r.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	tables, err := icebergrest.New(ctx, r.access, r.text)
	return Found{Warehouse: tables}, err
}

func (r *request) openWarehouse(ctx context.Context) (Found, error) {
	if err := r.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	tables, err := warehouse.New(ctx, r.access, r.place, opener{r.access}.openChanging)
	return Found{Warehouse: tables}, err
}

// openTable is for the table in a folder.
func (r *request) openTable(ctx context.Context, kind layout.Kind) (Found, error) {
	name, err := r.nameOnlyTable(tableName(r.text))
	if err != nil {
		return Found{}, err
	}
	lake, err := opener{r.access}.openChanging(ctx, kind, r.place, name)
	return Found{Lake: lake}, err
}

func (r *request) openMetadataFile(ctx context.Context) (Found, error) {
	name, err := r.nameOnlyTable(tableName(r.text))
	if err != nil {
		return Found{}, err
	}
	lake, err := opener{r.access}.open(ctx, layout.Iceberg, r.place, name)
	return Found{Lake: lake}, err
}

func (r *request) openParquetFile(ctx context.Context) (Found, error) {
	name, err := r.nameOnlyTable(fileStem(tableName(r.text)))
	if err != nil {
		return Found{}, err
	}
	if err := layout.CheckNotInside(ctx, r.access, r.place, true); err != nil {
		return Found{}, err
	}

	lake, err := folder.NewFile(ctx, r.access, r.place, name)
	return Found{Lake: lake}, err
}

func fileStem(name string) string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if stem == "" || !hive.IsParquetName(name) {
		return name
	}
	return stem
}

// nameOnlyTable is for a source that is one table.
func (r *request) nameOnlyTable(name string) (names.Table, error) {
	if err := r.checkNoDataPath(); err != nil {
		return names.Table{}, err
	}
	if err := names.Check("table", name, ""); err != nil {
		return names.Table{}, fmt.Errorf("%s: %w", r.place, err)
	}
	return names.Table{Schema: names.DefaultSchema, Name: name}, nil
}

func (r *request) checkNoDataPath() error {
	if r.dataPath != "" {
		return fault.Usage.Errorf("‹data_path› is for a DuckLake, and %s is none; leave it out", Redact(r.text))
	}
	return nil
}
