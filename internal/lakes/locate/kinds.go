package locate

import (
	"context"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/layout"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func (s *source) openDuckLake(ctx context.Context) (Found, error) {
	return Found{}, s.unsupported()
}

func (s *source) openREST(ctx context.Context) (Found, error) {
	if err := s.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	return Found{}, s.unsupported()
}

func (s *source) openTable(ctx context.Context, kind layout.Kind) (Found, error) {
	if err := s.checkNoDataPath(); err != nil {
		return Found{}, err
	}
	name, err := s.name(tableName(s.text))
	if err != nil {
		return Found{}, err
	}

	lake, err := newTable(ctx, s.access, kind, s.place, name)
	return Found{Lake: lake}, err
}

func newTable(ctx context.Context, access lakes.Access, kind layout.Kind, place store.Location, name names.Table) (lakes.Lake, error) {
	return nil, fault.Invalid.Errorf("%s is a kind of table that cannot be read", place)
}

func (s *source) openParquetFile(ctx context.Context) (Found, error) {
	return Found{}, s.unsupported()
}

func (s *source) openWarehouse(ctx context.Context) (Found, error) {
	return Found{}, s.unsupported()
}

func (s *source) unsupported() error {
	return fault.Invalid.Errorf("%s is a kind of source that cannot be read", Redact(s.text))
}
