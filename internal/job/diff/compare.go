package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// comparison finds the net change among the rows of some copies. It knows a row by its number, n, which counts from 1
// through all of them, and compares rows by their digests. So its memory does not grow with their width.
//
// The table net gets the rows that nothing cancels, and pairs those of them that a key joins.
type comparison struct {
	session *engine.Session
	columns []*schema.Column
	copies
	// numbered is a source of the rows, with their columns named by position.
	numbered string
}

func newComparison(s *engine.Session, columns []*schema.Column, made copies) *comparison {
	source := "(" + engine.EmptySQL(columns) + ")"
	if len(made.paths) > 0 {
		source = engine.ReadSQL(made.paths)
	}
	numbered := "(SELECT row_number() OVER () AS n, * FROM " + source + engine.ByPosition(len(columns)) + ")"
	return &comparison{session: s, columns: columns, copies: made, numbered: numbered}
}

// run fills in the counts of a summary.
func (c *comparison) run(key []int, summary *Summary) error {
	if err := c.session.Exec("CREATE TEMP TABLE pairs (was BIGINT, now BIGINT)"); err != nil {
		return err
	}
	if c.sample != nil {
		summary.Inserted = c.sample.inserted
		summary.Deleted = c.sample.deleted
		return c.session.Exec(fmt.Sprintf("CREATE TEMP TABLE net AS SELECT n, n > %d AS is_new FROM %s", c.deletedRows, c.numbered))
	}

	if err := c.cancel(); err != nil {
		return err
	}
	if len(key) > 0 {
		if err := c.pair(key, summary); err != nil {
			return err
		}
	}
	return c.session.Row("SELECT count(*) FILTER (is_new), count(*) FILTER (NOT is_new) FROM net", &summary.Inserted, &summary.Deleted)
}

// cancel leaves, of each set of equal rows, those that one side has more of.
func (c *comparison) cancel() error {
	all := make([]int, len(c.columns))
	for i := range all {
		all[i] = i
	}
	digests, err := c.digests(all)
	if err != nil {
		return err
	}

	return c.session.Exec(fmt.Sprintf(`CREATE TEMP TABLE net AS
		WITH sides AS (SELECT n, content, n > %d AS is_new FROM %s),
		excess AS (SELECT content, sum(CASE WHEN is_new THEN 1 ELSE -1 END) AS more FROM sides GROUP BY content HAVING more <> 0)
		SELECT n, is_new FROM sides JOIN excess USING (content) WHERE is_new = (more > 0)
		QUALIFY row_number() OVER (PARTITION BY content ORDER BY n DESC) <= abs(more)`, c.deletedRows, digests))
}

// digests returns a table with the digest of some columns of each row.
func (c *comparison) digests(positions []int) (string, error) {
	var columns []*schema.Column
	for _, at := range slices.Compact(slices.Sorted(slices.Values(positions))) {
		columns = append(columns, &schema.Column{Name: footer.SubsetName(at), Kind: c.columns[at].Kind, Children: c.columns[at].Children})
	}
	long, err := c.session.Digests(c.numbered, columns, "n")
	return "(SELECT n, md5_number(content) AS content FROM " + long + ")", err // a number is far cheaper to group and join by
}

// exact is a value of the column at a position, in a form that equals no other value. To DuckDB, -0.0 is 0.0, and 30 days a month.
func (c *comparison) exact(value string, at int) string {
	hasLooseEquality := func(leaf schema.Path) bool {
		return schema.FamilyOf(leaf.Column()) == schema.Floats || leaf.Column().Kind == schema.Interval
	}
	if slices.ContainsFunc(schema.Leaves(c.columns[at]), hasLooseEquality) {
		return value + "::VARCHAR"
	}
	return value
}

// pair moves each deleted and inserted row that alone have a key from net to pairs.
func (c *comparison) pair(key []int, summary *Summary) error {
	digests, err := c.digests(key)
	if err != nil {
		return err
	}

	// Each statement has one join or one grouping, which can then have all the memory.
	err = c.session.Exec(fmt.Sprintf(`CREATE TEMP TABLE keyed AS SELECT n, content FROM %s SEMI JOIN net USING (n);
		CREATE TEMP TABLE shared AS SELECT min(n) AS was, max(n) AS now, count(*) AS having_it
			FROM keyed GROUP BY content HAVING was <= %d AND now > %[2]d;
		INSERT INTO pairs SELECT was, now FROM shared WHERE having_it = 2;
		CREATE OR REPLACE TEMP TABLE net AS FROM net ANTI JOIN (SELECT unnest([was, now]) AS n FROM pairs) USING (n)`, digests, c.deletedRows))
	if err != nil {
		return err
	}

	err = c.session.Row("SELECT count(*) FILTER (having_it = 2), count(*) FILTER (having_it > 2) FROM shared", &summary.Updated, &summary.RepeatedKeys)
	if err != nil || summary.Updated == 0 {
		return err
	}
	summary.ChangedValues, err = c.countChangedValues()
	return err
}

// countChangedValues joins a band of columns at a time, for the sake of memory.
func (c *comparison) countChangedValues() (changed []ValueCount, err error) {
	start := 0
	for _, band := range c.session.Bands(c.columns) {
		counts := make([]ValueCount, len(band))
		var list []string
		var into []any
		for i := range counts {
			name := footer.SubsetName(start + i)
			list = append(list, fmt.Sprintf("count_if(%s IS DISTINCT FROM %s)::BIGINT", c.exact("a."+name, start+i), c.exact("b."+name, start+i)))
			into = append(into, &counts[i].Rows)
			counts[i].Column = c.columns[start+i].Name
		}

		if err := c.session.Row("SELECT "+strings.Join(list, ", ")+" FROM "+c.joined("pairs"), into...); err != nil {
			return nil, err
		}
		changed = append(changed, slices.DeleteFunc(counts, func(count ValueCount) bool { return count.Rows == 0 })...)
		start += len(band)
	}
	return changed, nil
}

// joined has, for some pairs, the row as it was, as a, and as it is, as b.
func (c *comparison) joined(pairs string) string {
	return fmt.Sprintf("%s JOIN %s a ON a.n = was JOIN %[2]s b ON b.n = now", pairs, c.numbered)
}
