package mirror

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// warehouse is the foreign.Lake of many tables that have no history in common.
//
// A snapshot is an instant, and has each table as it was then. Making one costs no request: a table is looked at only
// when it is asked for at a snapshot that is later than the last look. Where the table's own times leave room for
// doubt, this process decides once (member.go). Another might decide otherwise, so each refuses the other's numbers.
// A number is the instant in milliseconds, followed by three digits that a process draws at random.
type warehouse struct {
	*shop
	source lakes.Warehouse
	digits int64
	began  int64
	head   atomic.Int64

	// mu guards the maps. It is not held across a request.
	mu sync.Mutex
	// members and schemas are by each spelling that has been asked for.
	members  map[names.Table]*member
	schemas  map[string]string
	listings map[listingKey]listing
}

func openWarehouse(ctx context.Context, shop *shop, source lakes.Warehouse) (*warehouse, error) {
	w := &warehouse{
		shop:     shop,
		source:   source,
		digits:   1 + rand.Int64N(999),
		members:  map[names.Table]*member{},
		schemas:  map[string]string{},
		listings: map[listingKey]listing{},
	}
	w.began = w.numberFor(time.Now().UnixMicro())
	return w, w.Sync(ctx)
}

// numberFor returns the first snapshot that has a commit made at some time.
func (w *warehouse) numberFor(micros int64) int64 { return (micros+999)/1000*1000 + w.digits }

func instantOf(snapshot int64) (micros int64) { return snapshot / 1000 * 1000 }

// Sync makes a new snapshot. It waits for the clock, or a busy mount's numbers would run ahead of it.
func (w *warehouse) Sync(context.Context) error {
	last := w.head.Load()
	if w.numberFor(time.Now().UnixMicro()) == last {
		time.Sleep(time.Until(time.UnixMicro(instantOf(last) + 1)))
	}
	w.head.Store(max(w.numberFor(time.Now().UnixMicro()), last+1000))
	return nil
}

func (w *warehouse) Head() *catalog.HeadRecord {
	head := w.head.Load()
	return &catalog.HeadRecord{Snapshot: head, Micros: instantOf(head)}
}

func (w *warehouse) OnlyTable() (names.Table, bool) { return names.Table{}, false }
func (w *warehouse) Status() foreign.Status         { return w.status("warehouse") }

func (w *warehouse) Close() {
	w.stop()
	for _, m := range w.members {
		m.followed.close()
	}
	w.source.Close(context.Background())
	w.shop.close()
}

func (w *warehouse) CheckKept(_ context.Context, snapshot int64) error {
	if snapshot < 0 || snapshot%1000 != w.digits || snapshot > w.head.Load() {
		return fault.NotFound.Errorf("snapshot %d never was, or %w: a warehouse's numbers hold only in the process that gave them out; "+
			"a table's @version holds everywhere, and so does @time", snapshot, catalog.ErrExpired)
	}
	return nil
}

func (w *warehouse) Snapshot(ctx context.Context, snapshot int64) (catalog.Snapshot, error) {
	return catalog.Snapshot{Number: snapshot, Snapshot: &catalog.SnapshotRecord{Micros: instantOf(snapshot)}}, w.CheckKept(ctx, snapshot)
}

// Kept lists nothing, since any instant is a snapshot.
func (w *warehouse) Kept(context.Context, int64) ([]int64, error) { return nil, nil }

func (w *warehouse) Before(_ context.Context, snapshot int64) (int64, error) {
	return max(snapshot-1000, w.digits), nil
}

func (w *warehouse) AtTime(_ context.Context, instant time.Time) (int64, error) {
	return min(max(instant.UnixMilli(), 0)*1000+w.digits, w.head.Load()), nil
}

func (w *warehouse) Table(ctx context.Context, snapshot int64, name names.Table) (foreign.Table, error) {
	m, err := w.member(ctx, name)
	if err != nil {
		return nil, err
	}
	return m.at(ctx, snapshot)
}

func (w *warehouse) Changes(ctx context.Context, name names.Table, from, to int64) ([]foreign.Range, error) {
	m, err := w.member(ctx, name)
	if err != nil {
		return nil, err
	}
	changed, err := m.changes(ctx, from, to)
	return []foreign.Range{changed}, err
}

// renumber gives a table's commits the numbers of the first snapshots that have them.
func (w *warehouse) renumber(commits []catalog.Snapshot) {
	for i := range commits {
		commits[i].Number = min(w.numberFor(commits[i].Micros), w.head.Load())
	}
}

// Log of the whole warehouse has to open every table. It passes over those that cannot be read, with a notice.
func (w *warehouse) Log(ctx context.Context, table *names.Table, upTo int64, last int) ([]catalog.Snapshot, error) {
	if table != nil {
		return w.logOf(ctx, *table, upTo, last)
	}
	members, err := w.Members(ctx, upTo)
	if err != nil {
		return nil, err
	}

	logs := make([][]catalog.Snapshot, len(members))
	err = w.access.Each(ctx, "reading the tables' logs", len(members), func(ctx context.Context, i int) (err error) {
		logs[i], err = w.logOf(ctx, members[i].Name, upTo, last)
		if errors.Is(err, foreign.ErrUnreadable) {
			w.board.notice("%s", err)
			return nil
		}
		if fault.NotFound.Is(err) { // it has just come or gone
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	all := slices.Concat(logs...)
	slices.SortStableFunc(all, func(a, b catalog.Snapshot) int { return cmp.Compare(a.Micros, b.Micros) })
	if last > 0 {
		all = all[max(len(all)-last, 0):]
	}
	return all, nil
}

func (w *warehouse) logOf(ctx context.Context, name names.Table, upTo int64, last int) ([]catalog.Snapshot, error) {
	table, err := w.Table(ctx, upTo, name)
	if err != nil {
		return nil, err
	}
	return table.Log(ctx, last)
}
