package plan

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) alter(ctx context.Context, m *api.Alter) error {
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}

	definition := proto.CloneOf(t.definition)
	if err := p.alterDefinition(ctx, t, definition, m); err != nil {
		return fmt.Errorf("table %s: %w", t.name, err)
	}
	if err := p.redefine(ctx, t, definition); err != nil {
		return fmt.Errorf("table %s: %w", t.name, err)
	}
	return nil
}

// alterDefinition changes a copy of a table's definition.
func (p *Plan) alterDefinition(ctx context.Context, t *table, definition *schema.Definition, m *api.Alter) (err error) {
	switch change := m.GetKind().(type) {
	case *api.Alter_AddColumn:
		t.did("add-column")
		return addColumn(definition, change.AddColumn)
	case *api.Alter_DropColumn:
		t.did("drop-column")
		return dropColumn(definition, change.DropColumn.Name)
	case *api.Alter_RenameColumn:
		t.did("rename-column")
		return renameColumn(definition, change.RenameColumn)
	case *api.Alter_SetType:
		t.did("set-type")
		return p.setType(ctx, t, definition, change.SetType)
	case *api.Alter_PartitionBy:
		t.did("partition-by")
		definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, change.PartitionBy.Keys)
		return err
	}
	return fault.Usage.Errorf("the alter is empty, or of a kind that this writer does not know")
}

// redefine gives a table, and each of its files, another definition.
func (p *Plan) redefine(ctx context.Context, t *table, definition *schema.Definition) error {
	if err := schema.Check(definition.Columns); err != nil {
		return err
	}
	if err := p.carrySeal(t, definition); err != nil {
		return err
	}

	from := t.definition
	t.definition = definition
	if schema.SameColumns(from.Columns, definition.Columns) {
		return nil
	}
	return p.evolveFiles(ctx, t, from)
}

// evolveFiles brings every file of a draft from an earlier definition to the one that it has now.
func (p *Plan) evolveFiles(ctx context.Context, t *table, from *schema.Definition) error {
	files, err := p.draftFiles(ctx, t, nil)
	if err != nil {
		return err
	}
	for _, f := range t.added {
		if f.isOnlyInFeed() { // every file that a commit adds must have that commit's columns
			files = append(files, f)
		}
	}

	key := p.evolveKey(from, t.definition)
	evolved := make([][]*stage.File, len(files))
	err = p.job.Each(ctx, "editing files", len(files), func(ctx context.Context, i int) (err error) {
		evolved[i], err = remember(p.memory, key.of(files[i].identity()), func() ([]*stage.File, error) {
			return p.evolveFile(ctx, files[i].file, from.Columns, t.definition.Columns)
		})
		return err
	})
	if err != nil {
		return err
	}

	t.supersedeFiles(files)
	for i, f := range files {
		if f.isCopy {
			t.addToFeed(evolved[i]...)
		} else {
			t.add(f.successorOrigin(), evolved[i]...)
		}
	}
	return nil
}

func (p *Plan) evolveFile(ctx context.Context, file *stage.File, from, to []*schema.Column) ([]*stage.File, error) {
	return p.job.Scope(ctx, func(scope *stage.Job) ([]*stage.File, error) {
		files, err := scope.Evolve(ctx, []*stage.File{file}, from, to)
		if err != nil {
			return nil, err
		}
		return files, scope.CheckNotNull(ctx, files, newlyRequired(from, to))
	})
}

// newlyRequired returns the later columns, with a blank in place of each NOT NULL one that was there before.
// Those were checked when their rows were written.
func newlyRequired(before, after []*schema.Column) []*schema.Column {
	columns := slices.Clone(after)
	for i, c := range after {
		if c.NotNull && footer.Counterpart(before, c) != nil {
			columns[i] = &schema.Column{}
		}
	}
	return columns
}
