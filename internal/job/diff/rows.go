package diff

import (
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
)

// Each of these gives at most Limit rows, in the order of their files. A value is text, or with asJSON JSON, and nil for NULL.

// EachInserted visits the rows that only the second snapshot has.
func (d *Diff) EachInserted(asJSON bool, visit func(row []*string) error) error {
	return d.each(d.Inserted, d.netQuery("is_new"), asJSON, visit)
}

// EachDeleted visits the rows that only the first has.
func (d *Diff) EachDeleted(asJSON bool, visit func(row []*string) error) error {
	return d.each(d.Deleted-d.Misfits, d.netQuery("NOT is_new"), asJSON, visit)
}

func (d *Diff) netQuery(condition string) engine.WideQuery {
	wanted := fmt.Sprintf("SELECT n FROM net WHERE %s ORDER BY n LIMIT %d", condition, d.Limit)
	rest := fmt.Sprintf("FROM %s WHERE n IN (%s) ORDER BY n", d.rows.numbered, wanted)
	return engine.WideQuery{Columns: d.Shown, Values: d.valuesOf(""), Rest: rest}
}

func (d *Diff) valuesOf(alias string) (values []string) {
	for i := range d.Shown {
		values = append(values, alias+footer.SubsetName(i))
	}
	return values
}

// Update is a row whose key both snapshots have.
type Update struct {
	Was, Now []*string
	// Changed has the positions of the values that differ.
	Changed []int
}

// EachUpdated visits the rows that the key has paired.
func (d *Diff) EachUpdated(asJSON bool, visit func(Update) error) error {
	pairs := fmt.Sprintf("(FROM pairs ORDER BY now LIMIT %d)", d.Limit)
	both := engine.WideQuery{
		Columns: slices.Concat(d.Shown, d.Shown),
		Values:  slices.Concat(d.valuesOf("a."), d.valuesOf("b.")),
		Rest:    "FROM " + d.rows.joined(pairs) + " ORDER BY now",
	}

	return d.each(d.Updated, both, asJSON, func(values []*string) error {
		update := Update{Was: values[:len(d.Shown)], Now: values[len(d.Shown):]}
		for i, was := range update.Was {
			if !isSame(was, update.Now[i]) {
				update.Changed = append(update.Changed, i)
			}
		}
		return visit(update)
	})
}

func isSame(a, b *string) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

func (d *Diff) each(count int64, query engine.WideQuery, asJSON bool, visit func([]*string) error) error {
	if count == 0 || d.Limit == 0 {
		return nil
	}
	return d.rows.session.StreamWide(query, asJSON, visit)
}
