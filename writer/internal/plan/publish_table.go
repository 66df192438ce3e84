package plan

import (
	"bytes"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// tableMerge is the publishing of one table that the branch has committed to.
type tableMerge struct {
	*publishing
	id         uint64
	operations []string
	// restsOnAbsence is set if one of the commits does.
	restsOnAbsence bool

	// was and now are its states at the branch's base and head. was is nil if it is new, and says
	// "dropped" if the branch has restored it.
	was, now   *catalog.Table
	definition *schema.Definition
	// t is its draft on the main line. It is nil if there is nothing to publish.
	t *table
	// net is nil until it has been worked out.
	net *netChange
}

// The operations that the main line may have done to a table to which a branch has appended.
var besideAppends = []string{"append", "capture", compactOperation, "comment", "seal"}

// restsOnAbsence reports whether a change depends on which rows its table lacked. That is how a load is made safe to
// repeat, so beside the same load on the main line it would double the rows.
func restsOnAbsence(change *records.Change) bool {
	name := names.Table{Schema: change.Schema, Name: change.Name}.String()
	readsItself := slices.ContainsFunc(change.ReadTables, func(read string) bool { return names.Fold(read) == names.Fold(name) })
	foundNothing := change.RowsDeleted == 0 && hasAny(change.Operations, "delete", "update")
	return readsItself || foundNothing || hasAny(change.Operations, "replace", "upsert")
}

func hasAny(operations []string, wanted ...string) bool {
	return slices.ContainsFunc(operations, func(operation string) bool { return slices.Contains(wanted, operation) })
}

// survey finds the table's draft, and notes a conflict.
func (m *tableMerge) survey(ctx context.Context) (err error) {
	m.now, m.definition, err = m.branch.tableAt(ctx, m.id, m.branch.head)
	if err != nil {
		return err
	}
	was, err := m.branch.catalog.Table(ctx, m.id, m.record.Base)
	if err != nil {
		return err
	}
	if m.now.Dropped && !exists(was) { // it came and went
		return nil
	}
	if was == nil {
		m.t = &table{name: m.now.FullName(), definition: m.definition, ancestor: m.now.Family()}
		m.main.tables = append(m.main.tables, m.t)
		return nil
	}

	m.was = was
	t, err := m.main.load(ctx, m.id)
	if err != nil {
		return err
	}
	producers, err := m.branch.catalog.OwnProducers(ctx, m.id)
	if err != nil {
		return err
	}
	isSameTable := m.now.Changed <= m.record.Base && len(producers) == 0
	isOnlyCompacted := m.now.Since > m.record.Base && t.base.Since <= m.record.Base // and the main line has left its files alone
	if isSameTable && !isOnlyCompacted {
		return nil
	}

	m.t = t
	t.restsOnItsState = true
	t.restsOnAllFiles = true
	obstacle, err := m.obstacle(ctx)
	if err != nil {
		return err
	}
	if obstacle != "" {
		m.conflicts = append(m.conflicts, was.FullName().String()+": "+obstacle)
	}
	return nil
}

// obstacle says why the two sides' changes cannot be merged. It is "" if the main line has left the table's rows and columns
// alone, or if both sides have only added rows.
func (m *tableMerge) obstacle(ctx context.Context) (string, error) {
	fedTwice, err := m.isFedOnBothSides(ctx)
	if err != nil {
		return "", err
	}
	if fedTwice {
		return "both have taken rows from one producer, or adopted one file", nil
	}
	if m.t.base.Changed <= m.record.Base {
		return "", nil
	}
	if m.record.AfterGap {
		return "the main line has changed it, in snapshots that have expired", nil
	}

	onlyAppended, err := m.mainOnlyAppended(ctx)
	if err != nil {
		return "", err
	}
	if !onlyAppended {
		return "the main line has done more than add rows to it", nil
	}
	return m.obstacleBesideAppends(ctx)
}

func (m *tableMerge) obstacleBesideAppends(ctx context.Context) (string, error) {
	const mainAdded = "the main line has added to it, and the branch has "
	isRedefined := m.now.Definition != m.was.Definition || !bytes.Equal(m.now.OpenFrom, m.was.OpenFrom)
	isRenamed := m.now.Dropped || m.now.FullName() != m.was.FullName()
	switch {
	case isRedefined:
		return mainAdded + "altered or sealed it", nil
	case isRenamed:
		return mainAdded + "renamed or dropped it", nil
	case m.restsOnAbsence:
		return mainAdded + "made a change that depends on which rows it lacked", nil
	}

	net, err := m.netChange(ctx)
	if err != nil || !net.deletesRows() {
		return "", err
	}
	return mainAdded + "changed or deleted older rows", nil
}

func (m *tableMerge) mainOnlyAppended(ctx context.Context) (bool, error) {
	numbers, err := m.main.catalog.History(ctx, m.id, m.record.Base+1, m.main.head)
	if err != nil {
		return false, err
	}

	isOther := func(operation string) bool { return !slices.Contains(besideAppends, operation) }
	onlyAppended := true
	err = eachCommit(ctx, m.main.catalog, numbers, func(commit catalog.Snapshot) {
		for _, change := range commit.Changes {
			if change.TableId == m.id && (change.RowsDeleted > 0 || slices.ContainsFunc(change.Operations, isOther)) {
				onlyAppended = false
			}
		}
	})
	return onlyAppended, err
}

// isFedOnBothSides reports whether both have taken rows from one producer, or adopted one object. Those would count twice.
func (m *tableMerge) isFedOnBothSides(ctx context.Context) (bool, error) {
	producers, err := m.branch.catalog.OwnProducers(ctx, m.id)
	if err != nil {
		return false, err
	}
	for _, name := range producers {
		onMain, err := m.main.catalog.Producer(ctx, m.id, name)
		if err != nil {
			return false, err
		}
		if onMain.GetSnapshot() > m.record.Base {
			return true, nil
		}
	}

	for adopted, err := range m.branch.catalog.Adoptions(ctx, m.now, "") {
		if err != nil {
			return false, err
		}
		if adopted.Snapshot <= m.record.Base {
			continue
		}
		onMain, err := m.main.catalog.Adoption(ctx, m.t.base, adopted.Object)
		if err != nil {
			return false, err
		}
		if onMain.GetSnapshot() > m.record.Base {
			return true, nil
		}
	}
	return false, nil
}

// apply makes the draft what the branch has, but for its name.
func (m *tableMerge) apply(ctx context.Context) error {
	t := m.t
	if t == nil {
		return nil
	}
	t.operations = m.operations
	if err := m.main.checkUnchanged(t.base); err != nil {
		return err
	}
	if m.now.Dropped {
		t.dropped = true
		return m.main.deleteAll(ctx, t)
	}

	if err := m.applyDefinition(); err != nil {
		return err
	}
	if err := m.applyFiles(ctx); err != nil {
		return err
	}
	if err := m.applyProducers(ctx); err != nil {
		return err
	}
	return m.applyAdoptions(ctx)
}

// applyDefinition leaves what the branch has not changed as the main line has it.
func (m *tableMerge) applyDefinition() error {
	if m.was == nil {
		m.t.openFrom = m.now.OpenFrom
		return nil
	}

	if m.now.Definition != m.was.Definition {
		if err := m.main.carrySeal(m.t, m.definition); err != nil {
			return err
		}
		m.t.definition = m.definition
	}
	if !bytes.Equal(m.now.OpenFrom, m.was.OpenFrom) {
		m.t.openFrom = m.now.OpenFrom
	}
	return nil
}

func (m *tableMerge) applyProducers(ctx context.Context) error {
	producers, err := m.branch.catalog.OwnProducers(ctx, m.id)
	if err != nil {
		return err
	}

	for _, name := range producers {
		from, err := m.main.catalog.Position(ctx, m.id, name)
		if err != nil {
			return err
		}
		to, err := m.branch.catalog.Position(ctx, m.id, name)
		if err != nil {
			return err
		}
		m.t.producers = append(m.t.producers, producer{name: name, from: from, to: to})
	}
	return nil
}

// applyAdoptions records the objects that the branch has adopted, and forgets those of the base's that it has let go.
func (m *tableMerge) applyAdoptions(ctx context.Context) error {
	for adopted, err := range m.branch.catalog.Adoptions(ctx, m.now, "") {
		if err != nil {
			return err
		}
		isInherited := m.was != nil && m.was.AdoptedSince <= adopted.Snapshot && adopted.Snapshot <= m.record.Base
		if !isInherited {
			m.t.adopt(adopted.Object, proto.CloneOf(adopted.Adoption))
		}
	}
	if m.was == nil {
		return nil
	}

	for adopted, err := range m.main.catalog.Adoptions(ctx, m.t.base, "") {
		if err != nil {
			return err
		}
		onBranch, err := m.branch.catalog.Adoption(ctx, m.now, adopted.Object)
		if err != nil {
			return err
		}
		if onBranch == nil && adopted.Snapshot <= m.record.Base {
			m.t.adopt(adopted.Object, nil)
		}
	}
	return nil
}
