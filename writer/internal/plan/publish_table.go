package plan

import (
	"bytes"
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// staged is a table that a branch has committed to.
type staged struct {
	*publishing
	id         uint64
	operations []string

	// was and now are its states at the branch's base and head. was is nil if it is new.
	was, now   *catalog.Table
	definition *schema.Definition
	// t is its draft on the main line. It is nil if there is nothing to publish.
	t *table
	// net is nil until it has been worked out.
	net *netChange
}

// The operations that the main line may have done to a table to which a branch has appended.
var besideAppends = []string{"append", "capture", compactOperation, "comment", "seal"}

// The operations whose result depends on which rows a table lacks, even if they delete none.
var restingOnAbsence = []string{"replace", "upsert"}

func (s *staged) didAny(operations ...string) bool {
	return slices.ContainsFunc(s.operations, func(operation string) bool { return slices.Contains(operations, operation) })
}

// survey finds the table's draft, and notes a conflict.
func (s *staged) survey(ctx context.Context) (err error) {
	s.now, s.definition, err = s.branch.tableAt(ctx, s.id, s.branch.head)
	if err != nil {
		return err
	}
	was, err := s.branch.catalog.Table(ctx, s.id, s.base)
	if err != nil {
		return err
	}
	if !exists(was) {
		s.draftNew()
		return nil
	}

	s.was = was
	t, err := s.load(ctx, s.id)
	if err != nil {
		return err
	}
	producers, err := s.branch.catalog.OwnProducers(ctx, s.id)
	if err != nil {
		return err
	}
	isSameTable := s.now.Changed <= s.base && len(producers) == 0
	isOnlyCompacted := s.now.Since > s.base && t.base.Since <= s.base // and the main line has left its files alone
	if isSameTable && !isOnlyCompacted {
		return nil
	}

	s.t = t
	t.restsOnItsState = true
	t.restsOnAllFiles = true
	merges, err := s.merges(ctx)
	if err != nil {
		return err
	}
	if !merges {
		s.conflicts = append(s.conflicts, was.FullName().String())
	}
	return nil
}

func (s *staged) draftNew() {
	if s.now.Dropped {
		return
	}
	s.t = &table{name: s.now.FullName(), definition: s.definition, ancestor: s.now.Family()}
	s.Plan.tables = append(s.Plan.tables, s.t)
}

// merges reports whether the main line has left the table's rows and columns alone, or both sides have only added rows.
func (s *staged) merges(ctx context.Context) (bool, error) {
	fedTwice, err := s.isFedOnBothSides(ctx)
	if err != nil || fedTwice {
		return false, err
	}
	if s.t.base.Changed <= s.base {
		return true, nil
	}

	isRedefined := s.now.Definition != s.was.Definition || !bytes.Equal(s.now.OpenFrom, s.was.OpenFrom)
	isRenamed := s.now.Dropped || s.now.FullName() != s.was.FullName()
	if isRedefined || isRenamed || s.didAny(restingOnAbsence...) || s.published.AfterGap {
		return false, nil
	}
	onlyAppended, err := s.mainOnlyAppended(ctx)
	if err != nil || !onlyAppended {
		return false, err
	}

	net, err := s.netChange(ctx)
	if err != nil {
		return false, err
	}
	return !net.deletesRows(), nil
}

func (s *staged) mainOnlyAppended(ctx context.Context) (bool, error) {
	numbers, err := s.catalog.History(ctx, s.id, s.base+1, s.head)
	if err != nil {
		return false, err
	}

	isOther := func(operation string) bool { return !slices.Contains(besideAppends, operation) }
	onlyAppended := true
	err = eachCommit(ctx, s.catalog, numbers, func(commit catalog.Snapshot) {
		for _, change := range commit.Changes {
			if change.TableId == s.id && (change.RowsDeleted > 0 || slices.ContainsFunc(change.Operations, isOther)) {
				onlyAppended = false
			}
		}
	})
	return onlyAppended, err
}

// isFedOnBothSides reports whether both have taken rows from one producer, or adopted one object. Those would count twice.
func (s *staged) isFedOnBothSides(ctx context.Context) (bool, error) {
	producers, err := s.branch.catalog.OwnProducers(ctx, s.id)
	if err != nil {
		return false, err
	}
	for _, name := range producers {
		onMain, err := s.catalog.Producer(ctx, s.id, name)
		if err != nil || onMain.GetSnapshot() > s.base {
			return err == nil, err
		}
	}

	for adopted, err := range s.branch.catalog.Adoptions(ctx, s.now, "") {
		if err != nil {
			return false, err
		}
		if adopted.Snapshot <= s.base {
			continue
		}
		onMain, err := s.catalog.Adoption(ctx, s.t.base, adopted.Object)
		if err != nil || onMain.GetSnapshot() > s.base {
			return err == nil, err
		}
	}
	return false, nil
}

// apply makes the draft what the branch has, but for its name.
func (s *staged) apply(ctx context.Context) error {
	t := s.t
	if t == nil {
		return nil
	}
	t.operations = s.operations
	if err := s.checkUnchanged(t.base); err != nil {
		return err
	}
	if s.now.Dropped {
		t.dropped = true
		return s.deleteAll(ctx, t)
	}

	if err := s.applyDefinition(); err != nil {
		return err
	}
	if err := s.applyFiles(ctx); err != nil {
		return err
	}
	if err := s.applyProducers(ctx); err != nil {
		return err
	}
	return s.applyAdoptions(ctx)
}

// applyDefinition leaves what the branch has not changed as the main line has it.
func (s *staged) applyDefinition() error {
	if s.was == nil {
		s.t.openFrom = s.now.OpenFrom
		return nil
	}

	if s.now.Definition != s.was.Definition {
		if err := s.carrySeal(s.t, s.definition); err != nil {
			return err
		}
		s.t.definition = s.definition
	}
	if !bytes.Equal(s.now.OpenFrom, s.was.OpenFrom) {
		s.t.openFrom = s.now.OpenFrom
	}
	return nil
}

func (s *staged) applyProducers(ctx context.Context) error {
	producers, err := s.branch.catalog.OwnProducers(ctx, s.id)
	if err != nil {
		return err
	}

	for _, name := range producers {
		from, err := s.catalog.Position(ctx, s.id, name)
		if err != nil {
			return err
		}
		to, err := s.branch.catalog.Position(ctx, s.id, name)
		if err != nil {
			return err
		}
		s.t.producers = append(s.t.producers, producer{name: name, from: from, to: to})
	}
	return nil
}

// applyAdoptions records the objects that the branch has adopted, and forgets those of the base's that it has let go.
func (s *staged) applyAdoptions(ctx context.Context) error {
	for adopted, err := range s.branch.catalog.Adoptions(ctx, s.now, "") {
		if err != nil {
			return err
		}
		isInherited := s.was != nil && s.was.AdoptedSince <= adopted.Snapshot && adopted.Snapshot <= s.base
		if !isInherited {
			s.t.adopt(adopted.Object, proto.CloneOf(adopted.Adoption))
		}
	}
	if s.was == nil {
		return nil
	}

	for adopted, err := range s.catalog.Adoptions(ctx, s.t.base, "") {
		if err != nil {
			return err
		}
		onBranch, err := s.branch.catalog.Adoption(ctx, s.now, adopted.Object)
		if err != nil {
			return err
		}
		if onBranch == nil && adopted.Snapshot <= s.base {
			s.t.adopt(adopted.Object, nil)
		}
	}
	return nil
}
