package mirror

import (
	"context"
	"slices"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// lake is the foreign.Lake of a source that has one line of versions. Each is the snapshot that has its id.
type lake struct {
	*followed
	views viewCache
}

func (l *lake) Sync(ctx context.Context) error { return l.look(ctx) }
func (l *lake) Status() foreign.Status         { return l.status(l.latest().summary.Kind) }

func (l *lake) Close() {
	l.stop()
	l.followed.close()
	l.shop.close()
}

func (l *lake) Head() *catalog.HeadRecord {
	now := l.latest()
	return &catalog.HeadRecord{Snapshot: now.newest.ID, Micros: now.newest.Micros, RetentionChanges: now.lineage}
}

func (l *lake) OnlyTable() (names.Table, bool) {
	now := l.latest()
	tables := now.tablesAt(now.newest.ID)
	if len(tables) != 1 {
		return names.Table{}, false
	}
	return tables[0].Name, true
}

func (l *lake) CheckKept(ctx context.Context, snapshot int64) error {
	_, err := l.latest().version(ctx, snapshot)
	return err
}

func (l *lake) Snapshot(ctx context.Context, snapshot int64) (catalog.Snapshot, error) {
	now := l.latest()
	version, err := now.version(ctx, snapshot)
	if err != nil {
		return catalog.Snapshot{}, err
	}
	return now.commitOf(version, lakes.EveryTable), nil
}

func (l *lake) Kept(ctx context.Context, upTo int64) ([]int64, error) {
	return l.latest().numbersUpTo(ctx, lakes.EveryTable, upTo)
}

func (l *lake) Before(ctx context.Context, snapshot int64) (int64, error) {
	// Where versions are counted, it is nearly always the number before. That spares a listing of them all.
	now := l.latest()
	if snapshot > 0 && !now.newest.IsNumberedByTime() {
		previous, err := now.version(ctx, snapshot-1)
		if !fault.NotFound.Is(err) {
			return previous.ID, err
		}
	}

	earlier, err := l.Kept(ctx, snapshot-1)
	if err != nil {
		return 0, err
	}
	if len(earlier) > 0 {
		return earlier[len(earlier)-1], nil
	}
	if snapshot == 0 {
		return 0, nil
	}
	return 0, fault.NotFound.Errorf("the snapshot before %d %w, or never was", snapshot, catalog.ErrExpired)
}

func (l *lake) AtTime(ctx context.Context, instant time.Time) (int64, error) {
	now := l.latest()
	version, err := now.asOf(ctx, instant.UnixMicro(), now.newest)
	return version.ID, err
}

func (l *lake) Table(ctx context.Context, snapshot int64, name names.Table) (foreign.Table, error) {
	now := l.latest()
	version, err := now.version(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	id, spelled, found := now.tableNamed(name, snapshot)
	if !found {
		return nil, fault.NotFound.Errorf("there is no table %s at snapshot %d", name, snapshot)
	}
	return tableVersion{table: l.table(id), version: version, name: spelled}, nil
}

func (l *lake) Log(ctx context.Context, table *names.Table, upTo int64, last int) ([]catalog.Snapshot, error) {
	now := l.latest()
	if table == nil {
		return now.log(ctx, lakes.EveryTable, upTo, last)
	}

	id, _, found := now.tableNamed(*table, upTo)
	dropped := now.byName()[table.Fold()]
	if !found && len(dropped) == 0 {
		return nil, fault.NotFound.Errorf("there is no table %s", table)
	}
	if !found {
		id = slices.Max(dropped)
	}
	return now.log(ctx, id, upTo, last)
}

// Changes has a range for each table that had the name at some time.
func (l *lake) Changes(ctx context.Context, name names.Table, from, to int64) (ranges []foreign.Range, err error) {
	now := l.latest()
	first, err := now.version(ctx, from)
	if err != nil {
		return nil, err
	}
	last, err := now.version(ctx, to)
	if err != nil {
		return nil, err
	}

	for _, id := range slices.Compact(slices.Sorted(slices.Values(now.byName()[name.Fold()]))) {
		hadIt := slices.ContainsFunc(now.summary.Tables[id].Names, func(had lakes.TableName) bool {
			return had.Name.Fold() == name.Fold() && had.Begin <= to && had.End > from
		})
		if !hadIt {
			continue
		}
		changed, err := tableVersion{table: l.table(id), version: last, name: name}.rangeFrom(ctx, first)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, changed)
	}
	return ranges, nil
}
