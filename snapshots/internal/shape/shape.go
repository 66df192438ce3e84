// Package shape compares the columns that a file was written with to those that a change feed shows it in.
package shape

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Matching is how a column's counterpart is found among others.
type Matching int

const (
	// ByID is for the columns of one table, which keep their ids through renames.
	ByID Matching = iota
	// ByName is for those of two tables, whose ids say nothing of each other.
	ByName
)

// counterpart returns nil if there is none.
func (m Matching) counterpart(among []*schema.Column, c *schema.Column) *schema.Column {
	if m == ByID {
		return footer.Counterpart(among, c)
	}
	at := schema.Index(among, c.Name)
	if at < 0 {
		return nil
	}
	return among[at]
}

// Label returns a copy of some columns in which each has the id of the wanted column that it fills, or else a negative one.
func Label(columns, wanted []*schema.Column, matching Matching) []*schema.Column {
	labelled := make([]*schema.Column, len(columns))
	for i, c := range columns {
		labelled[i] = proto.CloneOf(c)
	}
	relabel(labelled, wanted, matching)
	return labelled
}

func relabel(columns, wanted []*schema.Column, matching Matching) {
	for _, c := range columns {
		match := matching.counterpart(wanted, c)
		if match == nil {
			c.Id = -c.Id - 1 // negative even for id 0, and still unlike every other
		} else {
			c.Id = match.Id
		}
		relabel(c.Children, match.GetChildren(), matching)
	}
}

// AlwaysFit reports whether each value of some labelled columns is sure to be one of the wanted type.
func AlwaysFit(labelled, wanted []*schema.Column) bool {
	for _, c := range labelled {
		match := ByID.counterpart(wanted, c)
		if match == nil { // its values are not shown
			continue
		}
		if !schema.Widens(c, match) || !AlwaysFit(c.Children, match.Children) {
			return false
		}
	}
	return true
}

// ShowsRowsAlike reports whether a row that an alter carries from some columns to others comes out
// the same in the wanted columns, from either. It does not if the alter drops one of those, as happens
// when a later restore brings that column back.
func ShowsRowsAlike(before, after, wanted []*schema.Column, matching Matching) bool {
	for _, c := range wanted {
		if !showsAlike(matching.counterpart(before, c), matching.counterpart(after, c), c, matching) {
			return false
		}
	}
	return true
}

// showsAlike is ShowsRowsAlike for one wanted column, and its counterparts before and after the alter, which may be nil.
func showsAlike(was, is, wanted *schema.Column, matching Matching) bool {
	switch {
	case is == nil:
		return was == nil
	case was == nil:
		// An added column of the same table has the very default that older rows are shown with. Another table's may not.
		return matching == ByID
	}

	isUnchanged := was.Id == is.Id && schema.SameType(was, is)
	if matching == ByName && !isUnchanged {
		return false
	}
	return ShowsRowsAlike(was.Children, is.Children, wanted.Children, matching)
}

// Fingerprint is equal for two reshapings, on any machine, only if they make the same bytes of one file.
// It goes into the names of files, so it must stay the same from one release to the next.
func Fingerprint(labelled, wanted []*schema.Column, omitMisfits bool) uint64 {
	digest := xxhash.New()
	fmt.Fprintln(digest, omitMisfits)
	for path := range schema.All(labelled) {
		fmt.Fprintln(digest, path.Column().Id)
	}
	for path := range schema.All(wanted) {
		c := path.Column()
		fmt.Fprintf(digest, "%d %q %q %q\n", c.Id, c.Name, c.Geo, schema.DefaultSQL(c, c.InitialDefault))
	}
	return digest.Sum64()
}
