package catalog

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

// modelBranch has all of its snapshots, from 0 on.
type modelBranch struct {
	record    *BranchRecord
	snapshots []modelSnapshot
	// ended is when it was discarded, if it was.
	ended int64
}

type modelExpiry struct{ oldest, micros int64 }

// longAgo is before any grace period.
const longAgo = -1 << 40

func (m *model) liveBranches() []*modelBranch {
	return slices.DeleteFunc(slices.Clone(m.branches), func(b *modelBranch) bool { return b.ended != 0 })
}

func (m *model) toggleBranch() {
	if live := m.liveBranches(); len(live) > m.random.IntN(3) {
		branch := pick(m, live)
		m.change(func(txn *Txn) { txn.EndBranch(branch.record, m.now) })
		branch.ended = m.now
		return
	}

	base := pick(m, m.kept())
	if len(assert.Must(m.current().ExpiredAt(ctx, base))) > 0 {
		return
	}
	name := fmt.Sprint("b", len(m.branches))
	m.change(func(txn *Txn) { txn.AddBranch(name, assert.Must(txn.Snapshot(ctx, base)), m.now) })
	record := assert.Must(m.current().Branch(name)).BranchRecord()
	m.branches = append(m.branches, &modelBranch{record: record, snapshots: slices.Clone(m.snapshots[:base+1])})
}

func (m *model) commitToBranch() {
	if live := m.liveBranches(); len(live) > 0 {
		m.onBranch(pick(m, live), m.makeSnapshot)
	}
}

// onBranch lets work take a branch for the main line.
func (m *model) onBranch(branch *modelBranch, work func()) {
	snapshots, oldest, tags := m.snapshots, m.oldest, m.tags
	m.snapshots, m.oldest, m.tags = branch.snapshots, min(oldest, branch.record.Base), maps.Clone(tags)
	maps.DeleteFunc(m.tags, func(_ string, n int64) bool { return n > branch.record.Base })
	m.on, m.branch = branch, branch.record

	work()

	branch.snapshots = m.snapshots
	m.snapshots, m.oldest, m.tags = snapshots, oldest, tags
	m.on, m.branch = nil, nil
}

func (m *model) expireTable() {
	if m.tables == 0 {
		return
	}
	table := 1 + m.random.Uint64N(m.tables)
	oldest := pick(m, m.kept())
	if assert.Must(m.current().Table(ctx, table, oldest)) == nil || m.expiryOf(table) >= oldest {
		return
	}

	m.change(func(txn *Txn) { check(txn.ExpireTable(ctx, table, oldest, m.now)) })
	m.expiries[table] = append(m.expiries[table], modelExpiry{oldest: oldest, micros: m.now})
}

func (m *model) expiryOf(table uint64) (oldest int64) {
	for _, expiry := range m.expiries[table] {
		oldest = expiry.oldest
	}
	return oldest
}

func (m *model) hasExpired(table uint64, n int64) bool {
	return n < m.expiryOf(table) && (m.on == nil || n < m.on.record.Base)
}

// isNeeded reports whether anything has needed a file since a time.
func (m *model) isNeeded(table uint64, file *modelFile, cutoff int64) bool {
	counts := func(b *modelBranch) bool { return b.ended == 0 || b.ended > cutoff }
	if file.branch != nil {
		return counts(file.branch)
	}

	return slices.ContainsFunc(file.neededBy, func(n int64) bool {
		if slices.ContainsFunc(m.branches, func(b *modelBranch) bool { return counts(b) && b.record.Base == n }) {
			return true
		}
		at := slices.IndexFunc(m.expiries[table], func(e modelExpiry) bool { return n < e.oldest })
		if at >= 0 {
			return m.expiries[table][at].micros > cutoff
		}
		return m.isKept(n) || m.released[n] > cutoff
	})
}

// endGrace notes that a later, longer grace cannot bring back what a collection has let go.
func (m *model) endGrace(cutoff int64) {
	for _, branch := range m.branches {
		if branch.ended != 0 && branch.ended <= cutoff {
			branch.ended = longAgo
		}
	}
	for _, expiries := range m.expiries {
		for i := range expiries {
			if expiries[i].micros <= cutoff {
				expiries[i].micros = longAgo
			}
		}
	}
}

func TestABranchCostsTheSameForAnyLakeAndLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	var id uint64
	var files []Entry
	f.commit(func(d *draft) {
		id = d.create(inMain("t"))
		for i := range 100 {
			files = append(files, d.add(id, OriginInserted, fmt.Sprint("data/", i)))
		}
	})
	before := f.keys("")
	assert.Equal(t, "the format without a branch", f.log.View().Format(), 1)

	f.change(func(txn *Txn) { txn.AddBranch("B", assert.Must(txn.Snapshot(ctx, 1)), f.now) })
	assert.Equal(t, "the keys once it is made", f.keys(""), before)
	assert.Equal(t, "the format", f.log.View().Format(), 2)

	branch := assert.Must(f.current().Branch("b")).BranchRecord()
	f.branch = branch
	f.commit(func(d *draft) {
		d.end(id, true, files[7])
		d.add(id, OriginInserted, "data/new")
	})
	assert.Equal(t, "the names that it has bound", len(assert.Must(f.current().OwnNames(ctx))), 0)
	f.branch = nil
	assert.Equal(t, "the keys of its first commit", len(f.keys(branchPrefix)), 9)
	assert.Equal(t, "what gc frees meanwhile", len(f.collect()), 0)

	f.change(func(txn *Txn) { txn.EndBranch(branch, f.now) })
	assert.Fails(t, assert.ErrOf(f.current().SameBranch(branch)), "has been published or discarded")
	assert.Equal(t, "what gc frees after it", f.collect(), []string{"data/new"})
	assert.Equal(t, "the keys", f.keys(""), before)
}
