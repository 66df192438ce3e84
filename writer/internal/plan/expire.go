package plan

import (
	"context"
	"slices"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// expire makes no snapshot, and does all its work in the commit loop.
func (p *Plan) expire(m *api.Expire) error {
	if m.KeepLast == nil && m.OlderThan == nil {
		return fault.Usage.Errorf("say what to keep, with ‹keep_last› or ‹older_than›")
	}
	keepsNone := m.KeepLast != nil && *m.KeepLast < 1
	if keepsNone || m.OlderThan.AsDuration() < 0 {
		return fault.Usage.Errorf("‹keep_last› must be at least 1, since the head never expires, and ‹older_than› cannot be negative")
	}
	if p.catalog.BranchRecord() != nil {
		return fault.Usage.Errorf("a branch keeps all its snapshots until it is published or discarded; leave out ‹branch› to expire the main line's")
	}

	p.afterwards = append(p.afterwards, func(ctx context.Context, txn *catalog.Txn, result *Result) error {
		e := expiring{Plan: p, txn: txn, rule: m, result: result}
		if m.Table != "" {
			return e.expireName(ctx)
		}
		return e.expireLake(ctx)
	})
	return nil
}

// expiring is the work of one expiry. A snapshot expires only if each rule that is given allows it.
type expiring struct {
	*Plan
	txn    *catalog.Txn
	rule   *api.Expire
	result *Result
}

// oldestByAge is the oldest snapshot that the rule's age keeps, or the head if that keeps none.
func (e expiring) oldestByAge(ctx context.Context) (int64, error) {
	if e.rule.OlderThan == nil {
		return e.txn.Head.Snapshot, nil
	}

	cutoff := time.UnixMicro(e.result.Micros).Add(-e.rule.OlderThan.AsDuration())
	lastOld, err := e.txn.AtTime(ctx, cutoff)
	if fault.NotFound.Is(err) { // no kept snapshot is that old
		return 0, nil
	}
	return min(lastOld+1, e.txn.Head.Snapshot), err
}

func (e expiring) expireLake(ctx context.Context) error {
	oldest, err := e.oldestByAge(ctx)
	if err != nil {
		return err
	}
	if e.rule.KeepLast != nil {
		oldest = min(oldest, e.txn.Head.Snapshot-*e.rule.KeepLast+1)
	}

	if before := e.txn.Head.Oldest; oldest > before {
		e.result.Expired = append(e.result.Expired, &api.Expiry{First: before, Last: oldest - 1})
		e.txn.Expire(oldest, e.result.Micros)
	}
	return e.remarkOnPins(ctx)
}

// remarkOnPins tells of the tags and the branches that keep an expired snapshot.
func (e expiring) remarkOnPins(ctx context.Context) error {
	tags, err := e.txn.Tags(ctx)
	if err != nil {
		return err
	}

	for _, tag := range tags {
		if tag.Snapshot < e.txn.Head.Oldest {
			e.job.Notice("the tag %s keeps snapshot %d", tag.Name, tag.Snapshot)
		}
	}
	for _, branch := range e.txn.Head.Branches {
		if branch.Base < e.txn.Head.Oldest {
			e.job.Notice("the branch %s keeps snapshot %d", branch.Name, branch.Base)
		}
	}
	return nil
}

// expireName expires the table that has a name, and those that had it when they were dropped.
func (e expiring) expireName(ctx context.Context) error {
	name, err := names.ParseTable(e.rule.Table)
	if err != nil {
		return err
	}
	tables, err := TablesOnceNamed(ctx, &e.txn.Catalog, name)
	if err != nil {
		return err
	}

	isRenamed := func(t *catalog.Table) bool { return t.FullName().Fold() != name.Fold() }
	if latest := tables[len(tables)-1]; isRenamed(latest) && len(tables) == 1 {
		return fault.NotFound.Errorf("there is no table %s; it has been renamed to %s", name, latest.FullName())
	}
	for _, t := range tables {
		if isRenamed(t) {
			e.job.Notice("older snapshots have another table as %s, which keeps its history; to expire that, name it as %s", name, t.FullName())
			continue
		}
		if err := e.expireTable(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

// TablesOnceNamed returns the latest states of the tables that have had a name, in the order in which they last had it.
// It fails if there are none.
func TablesOnceNamed(ctx context.Context, current *catalog.Catalog, name names.Table) (tables []*catalog.Table, err error) {
	tenures, err := current.Tenures(ctx, name, 0, current.Head.Snapshot)
	if err != nil {
		return nil, err
	}

	for _, tenure := range tenures {
		latest, err := current.Table(ctx, tenure.Table, current.Head.Snapshot)
		if err != nil {
			return nil, err
		}
		if latest != nil {
			tables = slices.DeleteFunc(tables, func(t *catalog.Table) bool { return t.ID == latest.ID })
			tables = append(tables, latest)
		}
	}

	if len(tables) == 0 {
		return nil, fault.NotFound.Errorf("there is no table %s, nor a dropped one; rlfs status lists those that there are", name)
	}
	return tables, nil
}

// expireTable gives up whole states of a table, so a snapshot that shows it as it still is stays readable.
func (e expiring) expireTable(ctx context.Context, t *catalog.Table) error {
	before, err := e.txn.TableExpiry(ctx, t.ID)
	if err != nil {
		return err
	}
	byAge, err := e.oldestByAge(ctx)
	if err != nil {
		return err
	}
	history, err := e.txn.History(ctx, t.ID, before, e.txn.Head.Snapshot)
	if err != nil {
		return err
	}

	later, _ := slices.BinarySearch(history, byAge+1)
	firstKept := int64(later - 1)
	if e.rule.KeepLast != nil {
		firstKept = min(firstKept, int64(len(history))-*e.rule.KeepLast)
	}
	if firstKept <= 0 {
		return e.remarkOnHolders(ctx, t, before)
	}

	oldest := history[firstKept]
	e.result.Expired = append(e.result.Expired, &api.Expiry{First: history[0], Last: oldest - 1, Table: t.FullName().String()})
	e.remarkOnFormat(e.txn)
	if err := e.txn.ExpireTable(ctx, t.ID, oldest, e.result.Micros); err != nil {
		return err
	}
	if err := e.remarkOnTags(ctx, t, history[0], oldest); err != nil {
		return err
	}
	return e.remarkOnHolders(ctx, t, oldest)
}

func (e expiring) remarkOnTags(ctx context.Context, t *catalog.Table, first, end int64) error {
	tags, err := e.txn.Tags(ctx)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		if first <= tag.Snapshot && tag.Snapshot < end {
			e.job.Notice("the tag %s loses table %s, and keeps the others", tag.Name, t.FullName())
		}
	}
	return nil
}

// remarkOnHolders tells of the branches and the clones that may have rows which a table had only before a snapshot.
func (e expiring) remarkOnHolders(ctx context.Context, t *catalog.Table, oldest int64) error {
	for _, branch := range e.txn.Head.Branches {
		then, err := e.txn.Table(ctx, t.ID, branch.Base)
		if err != nil {
			return err
		}
		if branch.Base < oldest && exists(then) {
			e.job.Notice("the branch %s still has table %s as it was at snapshot %d", branch.Name, t.FullName(), branch.Base)
		}
	}

	tables, err := e.txn.Tables(ctx, e.txn.Head.Snapshot)
	if err != nil {
		return err
	}
	for _, other := range tables {
		if other.ID != t.ID && other.Family() == t.Family() {
			e.job.Notice("table %s may have the same rows, since one was cloned from the other; rlfs holders tells", other.FullName())
		}
	}
	return nil
}
