package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// publishing is the work of applying to the main line the difference between a branch's base and its head.
type publishing struct {
	// main is the plan that is being made, and branch one that only reads the branch.
	main, branch *Plan
	record       *catalog.BranchRecord

	tables []*tableMerge
	// viewOperations is what the branch did to views, by their folded names.
	viewOperations map[names.Table][]string
	renamings      []renaming
	// conflicts names what both sides have changed, each with why it cannot be merged.
	conflicts []string
}

// renaming is a name that stands for something else at the branch's head than at its base.
type renaming struct {
	binding *binding
	// now is nil if the name is free.
	now *catalog.Name
}

func (p *Plan) publish(ctx context.Context, request *api.Publish) error {
	if p.catalog.BranchRecord() != nil || p.mutation > 0 || request.Branch == "" {
		return fault.Usage.Errorf("a publish names a branch, is made on the main line, and is its request's first mutation")
	}
	line, err := p.catalog.Branch(request.Branch)
	if err != nil {
		return err
	}
	p.published = line.BranchRecord()

	pb := &publishing{
		main:           p,
		branch:         &Plan{job: p.job, memory: p.memory, catalog: line, head: line.Head.Snapshot},
		record:         p.published,
		viewOperations: map[names.Table][]string{},
	}
	if err := pb.survey(ctx); err != nil {
		return err
	}
	if len(pb.conflicts) > 0 {
		return pb.conflict()
	}

	for _, m := range pb.tables {
		if err := m.apply(ctx); err != nil {
			return err
		}
	}
	p.afterwards = append(p.afterwards, func(_ context.Context, txn *catalog.Txn, result *Result) error {
		return discardBranch(txn, p.published.Name, result.Micros)
	})
	if err := pb.applyNames(ctx); err != nil {
		return err
	}
	return pb.remarkOnTags(ctx)
}

// remarkOnTags names the branch's own tags. The main line has no snapshots for them.
func (pb *publishing) remarkOnTags(ctx context.Context) error {
	tags, err := pb.branch.catalog.Tags(ctx)
	if err != nil {
		return err
	}

	for _, tag := range tags {
		onMain, err := pb.main.catalog.Tag(ctx, tag.Name)
		if err != nil {
			return err
		}
		if tag.Snapshot > pb.record.Base || !proto.Equal(tag, onMain) {
			pb.main.job.Notice("the tag %s is the branch's own, and ends with it", tag.Name)
		}
	}
	return nil
}

func (pb *publishing) conflict() error {
	slices.Sort(pb.conflicts)
	return fault.Conflict.Errorf("the branch %s cannot be merged with what the main line has done since snapshot %d (%s). "+
		"The branch is as it was; make its changes again on a new one, or on the main line with ‹check›",
		pb.record.Name, pb.record.Base, strings.Join(slices.Compact(pb.conflicts), "; "))
}

// checkPublishedUnchanged keeps a commit that the branch has had meanwhile from being lost with it.
func (p *Plan) checkPublishedUnchanged(txn *catalog.Txn) error {
	now, err := txn.SameBranch(p.published)
	if err != nil {
		return err
	}
	if now.BranchRecord().GetSnapshot() != p.published.GetSnapshot() {
		return ErrRedo
	}
	return nil
}

// survey finds what the branch has changed, and which of that the main line has too.
func (pb *publishing) survey(ctx context.Context) error {
	if err := pb.readLog(ctx); err != nil {
		return err
	}
	for _, m := range pb.tables {
		if err := m.survey(ctx); err != nil {
			return err
		}
	}

	own, err := pb.branch.catalog.OwnNames(ctx)
	if err != nil {
		return err
	}
	for _, name := range own {
		if err := pb.surveyName(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// mostMessages is how many of a branch's messages make that of its publishing, if that has none of its own.
const mostMessages = 10

// readLog gathers what the branch's commits did to each table and view.
func (pb *publishing) readLog(ctx context.Context) error {
	var messages []string
	byID := map[uint64]*tableMerge{}
	err := eachCommit(ctx, pb.branch.catalog, numbersAfter(pb.record.Base, pb.branch.head), func(commit catalog.Snapshot) {
		if commit.Message != "" && len(messages) < mostMessages {
			messages = appendNew(messages, commit.Message)
		}

		for _, change := range commit.Changes {
			if change.TableId == 0 {
				view := names.Table{Schema: change.Schema, Name: change.Name}.Fold()
				pb.viewOperations[view] = appendNew(pb.viewOperations[view], change.Operations...)
				continue
			}
			if byID[change.TableId] == nil {
				byID[change.TableId] = &tableMerge{publishing: pb, id: change.TableId}
				pb.tables = append(pb.tables, byID[change.TableId])
			}
			m := byID[change.TableId]
			m.operations = appendNew(m.operations, change.Operations...)
			m.restsOnAbsence = m.restsOnAbsence || restsOnAbsence(change)
		}
	})

	pb.main.Message = cmp.Or(pb.main.Message, strings.Join(messages, "; "))
	return err
}

func numbersAfter(after, upTo int64) (numbers []int64) {
	for n := after + 1; n <= upTo; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func eachCommit(ctx context.Context, line *catalog.Catalog, numbers []int64, visit func(catalog.Snapshot)) error {
	const atOnce = 1024
	for page := range slices.Chunk(numbers, atOnce) {
		commits, err := line.Commits(ctx, page)
		if err != nil {
			return err
		}
		for _, commit := range commits {
			visit(commit)
		}
	}
	return nil
}

// appendNew adds those of some texts that a list lacks.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func (pb *publishing) surveyName(ctx context.Context, name names.Table) error {
	was, err := pb.branch.catalog.Lookup(ctx, pb.record.Base, name)
	if err != nil {
		return err
	}
	now, err := pb.branch.catalog.Lookup(ctx, pb.branch.head, name)
	if err != nil {
		return err
	}
	if proto.Equal(meaningOf(was), meaningOf(now)) {
		return nil
	}

	schema, err := pb.branch.catalog.Schema(ctx, pb.branch.head, name.Schema)
	if err != nil {
		return err
	}
	b, err := pb.main.bind(ctx, names.Table{Schema: schema.GetName(), Name: cmp.Or(now, was).GetName()})
	if err != nil {
		return err
	}
	if !sameName(b.was, was) {
		pb.conflicts = append(pb.conflicts, b.name.String()+": both have given the name another meaning")
	}
	pb.renamings = append(pb.renamings, renaming{binding: b, now: now})
	return nil
}

// meaningOf is what a name stands for, without the snapshots at which it does.
func meaningOf(name *catalog.Name) *records.Name {
	if name == nil {
		return nil
	}
	return &records.Name{Name: name.GetName(), TableId: name.TableId, View: name.View}
}

// applyNames frees every name before it gives any, since the branch may have passed one from a table to another.
func (pb *publishing) applyNames(ctx context.Context) error {
	for _, r := range pb.renamings {
		hadView := r.binding.view != nil
		r.binding.free()
		if hadView || r.now != nil && r.now.View != nil {
			r.binding.viewOperations = pb.viewOperations[r.binding.name.Fold()]
		}
	}

	for _, r := range pb.renamings {
		if r.now == nil {
			continue
		}
		if err := pb.giveName(ctx, names.Table{Schema: r.binding.name.Schema, Name: r.now.GetName()}, r.now); err != nil {
			return err
		}
	}
	return nil
}

func (pb *publishing) giveName(ctx context.Context, name names.Table, to *catalog.Name) error {
	if to.View == nil {
		at := slices.IndexFunc(pb.tables, func(m *tableMerge) bool { return m.id == to.TableId })
		return pb.main.nameTable(ctx, pb.tables[at].t, name)
	}

	b, err := pb.main.claimForView(ctx, name)
	if err != nil {
		return err
	}
	b.view = to.View
	return nil
}
