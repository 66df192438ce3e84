package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// step is one snapshot, ready to be written.
type step struct {
	ducklake.Snapshot
	// schemas and views have what each name that changes now stands for, or nil.
	schemas map[string]*records.Name
	views   map[names.Table]*records.Name
	tables  []*tableChange
}

func (im *importer) plan(ctx context.Context, snapshot ducklake.Snapshot, happened events, first bool) (*step, error) {
	s := &step{Snapshot: snapshot, schemas: map[string]*records.Name{}, views: map[names.Table]*records.Name{}}
	for _, id := range slices.Sorted(maps.Keys(happened.tables)) {
		change, err := im.changeOrLeaveOut(ctx, id, snapshot.ID, happened.tables[id], first)
		if err != nil {
			return nil, err
		}
		if change != nil {
			s.tables = append(s.tables, change)
		}
	}
	if !happened.names {
		return s, nil
	}
	return s, errors.Join(im.changeSchemas(s), im.changeViews(ctx, s))
}

func (im *importer) changeSchemas(s *step) error {
	now := map[string]string{}
	for _, row := range im.Schemas {
		if !row.Has(s.ID) {
			continue
		}
		if err := names.Check("schema", row.Name, ""); err != nil {
			return err
		}
		if now[names.Fold(row.Name)] = row.Name; im.schemas[names.Fold(row.Name)] != row.Name {
			s.schemas[row.Name] = &records.Name{Name: row.Name}
		}
	}
	for folded, name := range im.schemas {
		if now[folded] == "" {
			s.schemas[name] = nil
		}
	}
	im.schemas = now
	return nil
}

func (im *importer) changeViews(ctx context.Context, s *step) error {
	rows := map[names.Table]ducklake.View{}
	for _, row := range im.Views {
		if row.Has(s.ID) {
			name, err := im.fullName(row.Schema, row.Name, "view", names.ViewSuffix)
			if rows[name] = row; err != nil {
				return fmt.Errorf("view %s: %w", row.Name, err)
			}
		}
	}
	for name := range im.views {
		if _, stays := rows[name]; !stays {
			s.views[name] = nil
			delete(im.views, name)
		}
	}
	for name, row := range rows {
		comment, old := ducklake.CommentAt(im.Comments[row.ID], 0, s.ID), im.views[name]
		if old != nil && old.Query == strings.TrimRight(strings.TrimSpace(row.SQL), "; \t\r\n") && old.Comment == comment && slices.Equal(old.ColumnNames, row.ColumnNames) {
			continue
		}
		view, err := im.describeView(ctx, name, row, rows)
		if err != nil {
			return err
		}
		view.ColumnNames, view.Comment = row.ColumnNames, comment
		im.views[name], s.views[name] = view, &records.Name{Name: name.Name, View: view}
	}
	return nil
}

// describeView keeps the text of a view that cannot be checked, but marks it so that nothing runs it.
func (im *importer) describeView(ctx context.Context, name names.Table, row ducklake.View, others map[names.Table]ducklake.View) (view *records.View, err error) {
	err = im.Job.Engine.With(ctx, func(s *engine.Session) error {
		view, err = plan.DescribeView(s, name.Schema, row.SQL, func(input names.Table) ([]*schema.Column, *records.View, error) {
			for _, t := range im.tables {
				if t.name.Fold() == input.Fold() {
					return t.definition.Columns, nil, nil
				}
			}
			for other := range others {
				if other.Fold() == input.Fold() {
					return nil, &records.View{}, nil
				}
			}
			return nil, nil, nil
		})
		return err
	})
	if fault.Invalid.Is(err) || fault.NotFound.Is(err) {
		im.Job.Notice("view %s keeps its text, but is left out of @views.sql: %s", name, err)
		return &records.View{Query: strings.TrimRight(strings.TrimSpace(row.SQL), "; \t\r\n"), Unchecked: true}, nil
	}
	return view, err
}

func (im *importer) commit(ctx context.Context, steps []*step) error {
	byTable := map[int64][]*stage.File{}
	for _, s := range steps {
		for _, change := range s.tables {
			for _, p := range change.added {
				byTable[change.id] = append(byTable[change.id], p.files...)
			}
		}
	}
	for _, files := range byTable {
		if err := im.Job.Store(ctx, files); err != nil {
			return err
		}
	}
	last := steps[len(steps)-1].ID
	err := im.Commit(ctx, func(ctx context.Context, txn *catalog.Txn) error {
		if txn.Head.Snapshot > im.last || im.last >= 0 && txn.Head.Import.GetSnapshot() != im.last {
			return fault.Conflict.Errorf("the root took a commit of its own while the import ran, so the two have diverged; import into a new root")
		}
		if im.last < 0 {
			txn.Head.Oldest = steps[0].ID
		}
		txn.Head.Import = im.record(last)
		for _, s := range steps {
			if err := im.write(ctx, txn, s); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		im.last = last
	}
	return err
}

// record is what a later run needs to go on from a snapshot.
func (im *importer) record(snapshot int64) *records.Import {
	// No other DuckLake has a schema with this id.
	oldest := slices.IndexFunc(im.Schemas, func(s ducklake.Schema) bool { return s.Has(snapshot) })
	fingerprint := im.Schemas[max(oldest, 0)].UUID
	if im.choice.isPartial() {
		fingerprint = partialMark + fingerprint
	}
	return &records.Import{
		Snapshot:        snapshot,
		Fingerprint:     []byte(fingerprint),
		Tables:          im.choice.names,
		SkipUnsupported: im.choice.skipUnsupported,
		LeftOut:         im.stillLeftOut(),
	}
}

// write frees names before it binds any, since a snapshot may give one table's name to another.
func (im *importer) write(ctx context.Context, txn *catalog.Txn, s *step) (err error) {
	record := &records.Snapshot{Micros: s.Micros, Author: s.Author, Message: s.Message}
	note := func(schema, name string, now *records.Name, made string) {
		record.Changes = append(record.Changes, &records.Change{Schema: schema, Name: name, Operations: []string{map[bool]string{true: "drop", false: made}[now == nil]}})
	}
	for _, name := range slices.Sorted(maps.Keys(s.schemas)) {
		err = errors.Join(err, txn.SetSchema(ctx, s.ID, name, s.schemas[name]))
		note(name, "", s.schemas[name], "create")
	}
	bindings := map[names.Table]*records.Name{}
	for _, name := range slices.SortedFunc(maps.Keys(s.views), func(a, b names.Table) int { return strings.Compare(a.String(), b.String()) }) {
		err, bindings[name] = errors.Join(err, txn.SetName(ctx, s.ID, name, nil)), s.views[name]
		note(name.Schema, name.Name, s.views[name], "view")
	}
	for _, change := range s.tables {
		if change.before != change.after && change.before != (names.Table{}) {
			err = errors.Join(err, txn.SetName(ctx, s.ID, change.before, nil))
		}
		if change.before != change.after && change.after != (names.Table{}) {
			bindings[change.after] = &records.Name{Name: change.after.Name, TableId: ourID(change.id)}
		}
		summary, tableErr := im.writeTable(ctx, txn, s, change)
		record.Changes, err = append(record.Changes, summary), errors.Join(err, tableErr)
	}
	for name, bound := range bindings {
		if bound != nil {
			err = errors.Join(err, txn.SetName(ctx, s.ID, name, bound))
		}
	}
	txn.AddSnapshot(s.ID, record)
	return err
}

func (im *importer) writeTable(ctx context.Context, txn *catalog.Txn, s *step, change *tableChange) (*records.Change, error) {
	state := &catalog.Table{ID: ourID(change.id), Since: s.ID, Table: &records.Table{}}
	if earlier, err := txn.Table(ctx, state.ID, s.ID); err != nil {
		return nil, err
	} else if earlier != nil {
		state.Table = proto.CloneOf(earlier.Table)
	}
	name, rowsBefore := cmp.Or(change.after, change.before), state.Rows
	state.Schema, state.Name, state.Dropped = name.Schema, name.Name, change.after == names.Table{}
	state.Micros, state.Changed, txn.Head.NextId = s.Micros, s.ID, max(txn.Head.NextId, state.ID+1)
	if change.redefined {
		state.Definition = s.ID
	}
	if change.reshaped {
		state.ColumnsChanged = s.ID
	}
	summary := &records.Change{Schema: name.Schema, Name: name.Name, TableId: state.ID, Operations: []string{change.operation()}}
	var ended []catalog.Entry
	for _, p := range change.ended {
		ended = append(ended, p.entries...)
	}
	if err := txn.EndFiles(ctx, state, ended, false); err != nil {
		return nil, err
	}
	for _, p := range change.added {
		for _, f := range p.files {
			file := f.Record(records.Origin_ORIGIN_CARRIED)
			file.Source = p.signature
			entry, err := plan.AddFile(ctx, txn, im.Job, state, file)
			if p.entries, summary.FilesAdded = append(p.entries, entry), summary.FilesAdded+1; err != nil {
				return nil, err
			}
		}
	}
	// Which rows changed is not known, only how many more or fewer there are.
	summary.FilesRemoved, summary.RowsInserted, summary.RowsDeleted = int64(len(ended)), max(state.Rows-rowsBefore, 0), max(rowsBefore-state.Rows, 0)
	txn.SetTable(state, change.definition)
	return summary, nil
}

func (c *tableChange) operation() string {
	switch {
	case c.before == names.Table{}:
		return "create"
	case c.after == names.Table{}:
		return "drop"
	case c.before != c.after:
		return "rename"
	case c.redefined:
		return "alter"
	}
	return "import"
}
