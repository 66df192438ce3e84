package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/rows"
	"github.com/rlfs/rlfs/internal/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func (p *Plan) append(ctx context.Context, m *api.Append, inputs Inputs) error {
	if m.Replace && m.ReplaceWhere != "" {
		return fault.Usage.Errorf("--replace deletes every row, so it cannot go with --replace-where")
	}
	files, err := p.open(ctx, m.Files, m.Read, inputs)
	if err != nil {
		return err
	}
	t, err := p.appendTarget(ctx, m, files)
	if err != nil {
		return err
	}
	if m.Replace {
		t.did("replace")
		err = p.clear(ctx, t)
	}
	if err == nil {
		files, err = p.skipAdopted(ctx, t, files)
	}
	if err != nil || len(files) == 0 {
		return err
	}
	if m.AddColumns {
		if err := p.addColumnsOf(ctx, t, files); err != nil {
			return err
		}
	}
	intakes, err := p.take(ctx, t, files, inputs.Since)
	if err == nil && m.ReplaceWhere != "" {
		t.did("replace")
		_, err = p.deleteWhere(ctx, t, m.ReplaceWhere)
	}
	for _, intake := range intakes {
		t.add(records.Origin_ORIGIN_INSERTED, intake.Files...)
	}
	if !m.Replace && m.ReplaceWhere == "" {
		t.did("append")
	}
	return err
}

// input is a file of a request, with its position there.
type input struct {
	stage.Input
	position int
}

func (p *Plan) open(ctx context.Context, files []*api.File, read *api.ReadOptions, inputs Inputs) ([]input, error) {
	options, err := ReadOptions(read)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fault.Usage.Errorf("there are no files to add")
	}
	opened, err := remember(p.memory, workKey{step: p.step, kind: "open"}, func() ([]input, error) {
		opened := make([]input, len(files))
		return opened, p.job.Each(ctx, "finding files", len(files), func(ctx context.Context, i int) (err error) {
			opened[i].Input, err = inputs.Open(ctx, files[i])
			opened[i].Options, opened[i].position = options, i
			return err
		})
	})
	return slices.Clone(opened), err
}

func (p *Plan) appendTarget(ctx context.Context, m *api.Append, files []input) (*table, error) {
	b, err := p.bindText(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	if b.isFree() && m.Create {
		columns, err := p.describe(ctx, files, nil)
		if err != nil {
			return nil, err
		}
		return p.newTable(ctx, m.Table, columns, m.PartitionBy)
	}
	t, err := p.table(ctx, m.Table)
	if err != nil || m.PartitionBy == "" {
		return t, err
	}
	keys, err := schema.ParsePartitions(t.definition.Columns, m.PartitionBy)
	if err == nil && !slices.EqualFunc(keys, t.definition.PartitionBy, schema.SameKey) {
		err = fault.Invalid.Errorf("table %s is partitioned by %s, not by %s; change that with rlfs alter partition-by", t.name, schema.Partitions(t.definition), m.PartitionBy)
	}
	return t, err
}

// describe returns columns that hold the values of all the files.
func (p *Plan) describe(ctx context.Context, files []input, known []*schema.Column) (columns []*schema.Column, err error) {
	const atOnce = 256 // so that the columns of a million files are not all in memory
	p.job.Begin("reading columns", int64(len(files)))
	unknown, constants := schema.Varchar, map[string][]string{}
	var constantNames []string
	for chunk := range slices.Chunk(files, atOnce) {
		each := make([][]*schema.Column, len(chunk))
		err := p.job.Continue(ctx, len(chunk), func(ctx context.Context, i int) (err error) {
			each[i], err = p.job.Describe(ctx, chunk[i].Input, known)
			return err
		})
		if err != nil {
			return nil, err
		}
		for i, f := range chunk {
			isText := !f.IsParquet()
			if !schema.SameShape(columns, each[i]) {
				columns = schema.Unify(columns, each[i], isText)
			}
			if !isText {
				unknown = schema.Int32 // what DuckDB makes of Parquet's type for nothing but NULL
			}
			for _, c := range f.Constants {
				if _, seen := constants[c.Column]; !seen {
					constants[c.Column], constantNames = nil, append(constantNames, c.Column)
				}
				if c.Value != nil {
					constants[c.Column] = append(constants[c.Column], *c.Value)
				}
			}
		}
	}
	schema.TypeUnknown(columns, unknown)
	for _, name := range constantNames {
		if column := rows.InferKey(name, constants[name]); schema.Index(columns, name) < 0 {
			column.Name, columns = name, append(columns, column)
		}
	}
	schema.TypeUnknown(columns, schema.Varchar)
	return columns, files[0].Options.Retype(columns)
}

func (p *Plan) addColumnsOf(ctx context.Context, t *table, files []input) error {
	columns, err := p.describe(ctx, files, t.definition.Columns)
	if err != nil {
		return err
	}
	if definition := proto.CloneOf(t.definition); schema.AddMissing(definition, columns) {
		t.did("add-column")
		return p.redefine(ctx, t, definition)
	}
	return nil
}

// skipAdopted leaves out the objects that the table has taken in before, and notes the others.
func (p *Plan) skipAdopted(ctx context.Context, t *table, files []input) (fresh []input, err error) {
	for _, f := range files {
		object := f.Object()
		if object == nil {
			fresh = append(fresh, f)
			continue
		}
		earlier := t.adoptions[object.Name]
		if earlier == nil && t.base != nil && t.adoptedSince == nil {
			if earlier, err = p.catalog.Adoption(ctx, t.base, object.Name); err != nil {
				return nil, err
			}
		}
		if earlier == nil {
			t.adopt(object.Name, &records.Adoption{Size: object.Size, Version: object.Version})
			fresh = append(fresh, f)
		} else if earlier.Size != object.Size || earlier.Version != object.Version {
			return nil, fault.Invalid.Errorf("%s has changed since snapshot %d took it into table %s; adopted files must never change, so adopt them all afresh with --replace",
				f.Name, earlier.Snapshot, t.name)
		}
	}
	if skipped := len(files) - len(fresh); skipped > 0 {
		p.job.Notice("skipped %d files that table %s has already", skipped, t.name)
	}
	return fresh, nil
}

func (t *table) adopt(object string, adoption *records.Adoption) {
	if t.adoptions == nil {
		t.adoptions = map[string]*records.Adoption{}
	}
	t.adoptions[object] = adoption
}

// taken is an input as files of a table, as the table was defined then.
type taken struct {
	stage.Intake
	definition *schema.Definition
}

// take gives inputs a table's shape. An input that was sent before an alter which it does not fit,
// or was checked before one, is taken as the table was then, and altered too.
func (p *Plan) take(ctx context.Context, t *table, files []input, since int64) ([]stage.Intake, error) {
	earlier, err := p.definitionAt(ctx, t, since)
	if err != nil {
		return nil, err
	}
	// Columns that this plan has added may get other ids in another attempt.
	key := p.key(t, "take", nil)
	lasting := key
	if t.base != nil && t.definition == t.baseDefinition {
		lasting.definition = fmt.Sprint("table ", t.base.ID)
	}
	key.kind = "catch up"
	intakes := make([]stage.Intake, len(files))
	return intakes, p.job.Each(ctx, "checking files", len(files), func(ctx context.Context, i int) error {
		first, err := remember(p.memory, lasting.of(files[i].position), func() (taken, error) {
			intake, err := p.job.Take(ctx, files[i].Input, t.definition)
			if fault.Invalid.Is(err) && earlier != nil {
				if intake, err := p.job.Take(ctx, files[i].Input, earlier); err == nil {
					return taken{intake, earlier}, nil
				}
			}
			return taken{intake, t.definition}, err
		})
		if err != nil {
			return err
		}
		intakes[i].Given = maps.Clone(first.Given)
		intakes[i].Files, err = remember(p.memory, key.of(files[i].position), func() ([]*stage.File, error) {
			return p.catchUp(ctx, first.Files, first.definition, t.definition, files[i].Object() == nil)
		})
		return err
	})
}

// definitionAt returns a table's definition at an earlier snapshot, if that was another than now.
func (p *Plan) definitionAt(ctx context.Context, t *table, snapshot int64) (*schema.Definition, error) {
	if t.base == nil || t.definition != t.baseDefinition || t.base.ColumnsChanged <= snapshot || snapshot < p.catalog.Head.Oldest {
		return nil, nil
	}
	state, err := p.catalog.Table(ctx, t.base.ID, snapshot)
	if err != nil || state == nil {
		return nil, err
	}
	return p.catalog.Definition(ctx, state.ID, state.Definition)
}

// catchUp brings new rows from one of a table's definitions to a later one.
func (p *Plan) catchUp(ctx context.Context, files []*stage.File, from, to *schema.Definition, split bool) ([]*stage.File, error) {
	sameColumns := schema.SameColumns(from.Columns, to.Columns)
	if sameColumns && slices.EqualFunc(from.PartitionBy, to.PartitionBy, schema.SameKey) {
		return files, nil
	}
	return p.job.Step(ctx, func(step *stage.Job) (current []*stage.File, err error) {
		if current = files; !sameColumns {
			if current, err = step.Evolve(ctx, files, from.Columns, to.Columns); err != nil {
				return nil, err
			}
		}
		if err := step.CheckNotNull(ctx, current, to.Columns); err != nil || !split {
			return current, err
		}
		return step.Split(ctx, current, to)
	})
}
