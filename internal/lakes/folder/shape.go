package folder

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/meaning"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// shape is the columns of some files, as a table would have them. It never changes.
type shape struct {
	columns []*schema.Column
	// instants are the timestamps that are in UTC although their type does not say so.
	instants map[*schema.Column]bool
	// hasComments is set if a column's comment says what its values mean.
	hasComments bool
}

func shapeOf(parsed *footer.Footer, keys []*api.Constant) (*shape, error) {
	if err := schema.Check(parsed.Columns); err != nil {
		return nil, err
	}
	meant := meaning.Read(parsed)
	for _, key := range keys {
		if err := meant.CheckKey(key.Column); err != nil {
			return nil, err
		}
	}

	s := &shape{columns: meant.TableColumns(parsed), instants: map[*schema.Column]bool{}}
	for path := range schema.All(parsed.Columns) {
		c := path.Column()
		s.hasComments = s.hasComments || c.Comment != ""
		if schema.FamilyOf(c) == schema.Timestamps && meant.IsInstant(parsed, c) {
			s.instants[c] = true
		}
	}
	return s, schema.Check(s.columns)
}

// spelling is equal for two shapes only if one can stand for the other.
func (s *shape) spelling() string {
	var text strings.Builder
	for path := range schema.All(s.columns) {
		c := path.Column()
		fmt.Fprintf(&text, "%d %q %d %d %d %q %q %t %t\n", len(path), c.Name, c.Kind, c.Precision, c.Scale, c.Geo, c.Comment, c.Untyped, s.instants[c])
	}
	return text.String()
}

// misfit returns the first of the shape's columns whose type the table's cannot take, or nil. The values of
// those that it may take are checked as the file is read.
func (s *shape) misfit(table []*schema.Column) (own schema.Path, tables *schema.Column) {
	for path := range schema.All(s.columns) {
		found, err := schema.Descend(table, path.Names())
		if err != nil { // it lies in a column that is itself a misfit
			continue
		}
		if !s.fits(path.Column(), found.Column()) {
			return path, found.Column()
		}
	}
	return nil, nil
}

func (s *shape) fits(from, to *schema.Column) bool {
	switch {
	case from.Untyped:
		return true
	case schema.IsNested(from):
		return from.Kind == to.Kind
	case to.Kind == schema.TimestampTZ && s.instants[from]:
		return true
	}
	return schema.Converts(from, to)
}
