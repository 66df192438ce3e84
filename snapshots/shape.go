package snapshots

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// tableColumns names the columns that a table was given at a snapshot.
type tableColumns struct {
	data  *TableData
	since int64
}

func (t tableColumns) load(ctx context.Context) ([]*schema.Column, error) {
	definition, err := t.data.root.Definition(ctx, t.data.table, t.since)
	if err != nil {
		return nil, err
	}
	return definition.Columns, nil
}

// showsAlike is showsRowsAlike with these as the wanted columns.
func (t tableColumns) showsAlike(ctx context.Context, before, after tableColumns) (bool, error) {
	wanted, err := t.load(ctx)
	if err != nil {
		return false, err
	}
	was, err := before.load(ctx)
	if err != nil {
		return false, err
	}
	is, err := after.load(ctx)
	if err != nil {
		return false, err
	}
	return showsRowsAlike(was, is, wanted, before.data != t.data), nil
}

// Reshaping says how to give a stored file the columns of a feed. Two that are equal do the same.
type Reshaping struct {
	from, to tableColumns
	// OmitMisfits leaves out the rows with a value that the feed's type cannot hold. Otherwise such a row is an error.
	OmitMisfits bool
}

// Columns returns the file's columns and the feed's. A column of the file has the id of the feed's
// column that it fills, or else a negative one. The caller must not change them.
func (r Reshaping) Columns(ctx context.Context) (from, to []*schema.Column, err error) {
	from, err = r.from.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	to, err = r.to.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	return label(from, to, r.byName()), to, nil
}

// byName reports whether the file is of another table than the feed's columns, so that ids say nothing.
func (r Reshaping) byName() bool { return r.from.data != r.to.data }

// label returns a copy of some columns with the ids of those wanted that they fill, and the others' ids negated.
func label(columns, wanted []*schema.Column, byName bool) []*schema.Column {
	labelled := make([]*schema.Column, len(columns))
	for i, c := range columns {
		labelled[i] = proto.CloneOf(c)
	}
	relabel(labelled, wanted, byName)
	return labelled
}

func relabel(columns, wanted []*schema.Column, byName bool) {
	for _, c := range columns {
		match := counterpart(wanted, c, byName)
		if match == nil {
			c.Id = -c.Id - 1
		} else {
			c.Id = match.Id
		}
		relabel(c.Children, match.GetChildren(), byName)
	}
}

func counterpart(among []*schema.Column, c *schema.Column, byName bool) *schema.Column {
	if !byName {
		return footer.Counterpart(among, c)
	}
	at := schema.Index(among, c.Name)
	if at < 0 {
		return nil
	}
	return among[at]
}

// alwaysFit reports whether each value of some labelled columns is sure to be one of the wanted type.
func alwaysFit(columns, wanted []*schema.Column) bool {
	return !slices.ContainsFunc(columns, func(c *schema.Column) bool {
		match := footer.Counterpart(wanted, c)
		if match == nil {
			return false
		}
		return !schema.Widens(c, match) || !alwaysFit(c.Children, match.Children)
	})
}

// showsRowsAlike reports whether a row that an alter carries from some columns to others comes out
// the same in the wanted columns, from either. It does not if the alter drops one of those, as before
// a restore brings it back.
func showsRowsAlike(before, after, wanted []*schema.Column, byName bool) bool {
	for _, c := range wanted {
		was, is := counterpart(before, c, byName), counterpart(after, c, byName)
		switch {
		case was == nil && is == nil:
		case was == nil: // an added column of the same table has the very default that older rows are shown with
			if byName {
				return false
			}
		case is == nil:
			return false
		case byName && (was.Id != is.Id || !schema.SameType(was, is)):
			return false
		case !showsRowsAlike(was.Children, is.Children, c.Children, byName):
			return false
		}
	}
	return true
}

// fingerprint is equal for two reshapings, on any machine, only if they make the same bytes of one file.
func fingerprint(from, to []*schema.Column, omitMisfits bool) uint64 {
	digest := xxhash.New()
	fmt.Fprintln(digest, omitMisfits)
	for path := range schema.All(from) {
		fmt.Fprintln(digest, path.Column().Id)
	}
	for path := range schema.All(to) {
		c := path.Column()
		fmt.Fprintf(digest, "%d %q %q %q\n", c.Id, c.Name, c.Geo, schema.DefaultSQL(c, c.InitialDefault))
	}
	return digest.Sum64()
}
