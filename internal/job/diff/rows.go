package diff

import (
	"fmt"
)

// Each of these gives at most Limit rows, in the order of their files. A value is text, or with asJSON JSON, and nil for NULL.

// EachInserted visits the rows that only the second snapshot has.
func (d *Diff) EachInserted(asJSON bool, visit func(row []*string) error) error {
	return d.each(d.Inserted, d.netSQL("is_new"), asJSON, visit)
}

// EachDeleted visits the rows that only the first has.
func (d *Diff) EachDeleted(asJSON bool, visit func(row []*string) error) error {
	return d.each(d.Deleted, d.netSQL("NOT is_new"), asJSON, visit)
}

func (d *Diff) netSQL(condition string) string {
	wanted := fmt.Sprintf("SELECT n FROM net WHERE %s ORDER BY n LIMIT %d", condition, d.Limit)
	return fmt.Sprintf("SELECT * EXCLUDE (n) FROM %s WHERE n IN (%s) ORDER BY n", d.rows.numbered, wanted)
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
	statement := "SELECT a.* EXCLUDE (n), b.* EXCLUDE (n) FROM " + d.rows.joined(pairs) + " ORDER BY now"

	return d.each(d.Updated, statement, asJSON, func(both []*string) error {
		update := Update{Was: both[:len(d.Shown)], Now: both[len(d.Shown):]}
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

func (d *Diff) each(count int64, statement string, asJSON bool, visit func([]*string) error) error {
	if count == 0 || d.Limit == 0 {
		return nil
	}
	s := d.rows.session
	columns, err := s.Describe(statement)
	if err != nil {
		return err
	}
	return s.StreamRows(statement, columns, asJSON, visit)
}
