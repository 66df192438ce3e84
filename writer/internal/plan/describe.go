package plan

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// describe returns columns that hold the values of all the files, and the keys in their paths. Known are
// the table's, if it exists.
func (p *Plan) describe(ctx context.Context, files []input, known []*schema.Column) ([]*schema.Column, error) {
	d, err := p.gather(ctx, files, known)
	if err != nil {
		return nil, err
	}
	err = p.checkFamilies(d.families.all())
	if err != nil {
		return nil, err
	}
	p.remarkOnText(d, files[0], known)

	columns := p.withPathKeys(d.columns, files, known)
	schema.TypeUnknown(columns, schema.Varchar)
	return columns, files[0].Options.Retype(columns)
}

// gather reads the files' own columns.
func (p *Plan) gather(ctx context.Context, files []input, known []*schema.Column) (*description, error) {
	const atOnce = 256 // so that the columns of a million files are not all in memory
	p.job.Begin("reading columns", int64(len(files)))
	d := &description{placeholder: schema.Varchar, typedIn: map[string]typedIn{}}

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
			d.add(f, each[i])
		}
	}
	schema.TypeUnknown(d.columns, d.placeholder)
	return d, nil
}

// description gathers the columns of many files.
type description struct {
	columns  []*schema.Column
	families families
	// placeholder is the type of a column with nothing but NULL.
	placeholder schema.Kind
	// typedIn has, by folded name, the first text file in which a column was not text.
	typedIn map[string]typedIn
}

type typedIn struct {
	file   string
	column *schema.Column
}

func (d *description) add(f input, columns []*schema.Column) {
	isText := f.IsText()
	d.families.add(f, isText, columns)
	if !isText {
		d.placeholder = schema.Int32 // what DuckDB makes of Parquet's type for nothing but NULL
	}
	if schema.Alike(d.columns, columns) {
		return
	}

	d.columns = schema.Unify(d.columns, columns, isText)
	for _, c := range columns {
		_, isNoted := d.typedIn[names.Fold(c.Name)]
		if isText && !isNoted && !isTextual(c) && c.Kind != schema.Null {
			d.typedIn[names.Fold(c.Name)] = typedIn{f.Name, c}
		}
	}
}

func isTextual(c *schema.Column) bool { return c.Kind == schema.Varchar || c.Kind == schema.JSON }

// remarkOnText tells of the new columns that one file has turned to text for all.
func (p *Plan) remarkOnText(d *description, first input, known []*schema.Column) {
	for _, c := range d.columns {
		typed, wasTyped := d.typedIn[names.Fold(c.Name)]
		isChosen := first.Options.NamesType(c.Name)
		if wasTyped && isTextual(c) && !isChosen && schema.Index(known, c.Name) < 0 {
			p.job.Notice("column %s is %s in %s, but is taken as %s because other files have other values; see ‹null› and ‹type›",
				c.Name, schema.TypeSQL(typed.column), typed.file, schema.TypeSQL(c))
		}
	}
}

// fitColumns gives a table's untyped columns the types that the files have, and adds those that it lacks if asked to.
func (p *Plan) fitColumns(ctx context.Context, t *table, files []input, addColumns bool) error {
	isSettled := !addColumns && len(untyped(t.definition.Columns)) == 0
	if isSettled || len(files) == 0 {
		return nil
	}
	columns, err := p.incomingColumns(ctx, files, typed(t.definition.Columns), addColumns)
	if err != nil {
		return err
	}

	definition := proto.CloneOf(t.definition)
	err = p.settleTypes(ctx, t, definition, columns)
	if err != nil {
		return err
	}
	if addColumns {
		p.addColumns(t, definition, columns)
	}
	if proto.Equal(definition, t.definition) {
		return nil
	}
	return p.redefine(ctx, t, definition)
}

// incomingColumns says nothing of new columns unless they are to be added.
func (p *Plan) incomingColumns(ctx context.Context, files []input, known []*schema.Column, addColumns bool) ([]*schema.Column, error) {
	if addColumns {
		return p.describe(ctx, files, known)
	}
	d, err := p.gather(ctx, files, known)
	if err != nil {
		return nil, err
	}
	return d.columns, nil
}

func (p *Plan) addColumns(t *table, definition *schema.Definition, columns []*schema.Column) {
	firstNew := definition.NextColumnId
	added := schema.AddMissing(definition, columns)
	if added {
		t.did("add-column")
		p.remarkOnUntyped(definition, firstNew)
	}
}
