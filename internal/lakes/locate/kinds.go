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

func (s *source) openDuckLake(ctx context.Context) (Found, error) {
	lake, err := ducklake.New(ctx, s.access, s.text, s.dataPath)
	return Found{Lake: lake}, err
}

func (s *source) openREST(ctx context.Context) (Found, error) {
	if err := s.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	tables, err := icebergrest.New(ctx, s.access, s.text)
	return Found{Warehouse: tables}, err
}

func (s *source) openWarehouse(ctx context.Context) (Found, error) {
	if err := s.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	tables, err := warehouse.New(ctx, s.access, s.place, opener{s.access}.openChanging)
	return Found{Warehouse: tables}, err
}

// openTable is for the table in a folder.
func (s *source) openTable(ctx context.Context, kind layout.Kind) (Found, error) {
	name, err := s.nameOnlyTable(tableName(s.text))
	if err != nil {
		return Found{}, err
	}
	lake, err := opener{s.access}.openChanging(ctx, kind, s.place, name)
	return Found{Lake: lake}, err
}

func (s *source) openMetadataFile(ctx context.Context) (Found, error) {
	name, err := s.nameOnlyTable(tableName(s.text))
	if err != nil {
		return Found{}, err
	}
	lake, err := opener{s.access}.open(ctx, layout.Iceberg, s.place, name)
	return Found{Lake: lake}, err
}

func (s *source) openParquetFile(ctx context.Context) (Found, error) {
	name, err := s.nameOnlyTable(fileStem(tableName(s.text)))
	if err != nil {
		return Found{}, err
	}
	if err := layout.CheckNotInside(ctx, s.access, s.place, true); err != nil {
		return Found{}, err
	}

	lake, err := folder.NewFile(ctx, s.access, s.place, name)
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
func (s *source) nameOnlyTable(name string) (names.Table, error) {
	if err := s.checkNoDataPath(); err != nil {
		return names.Table{}, err
	}
	if err := names.Check("table", name, ""); err != nil {
		return names.Table{}, fmt.Errorf("%s: %w", s.place, err)
	}
	return names.Table{Schema: names.DefaultSchema, Name: name}, nil
}

func (s *source) checkNoDataPath() error {
	if s.dataPath != "" {
		return fault.Usage.Errorf("‹data_path› is for a DuckLake, and %s is none; leave it out", Redact(s.text))
	}
	return nil
}
