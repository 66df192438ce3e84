package iceberg

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// resolveKeys says how a file of equality deletes is read.
func (t *timeline) resolveKeys(f *liveFile) error {
	columns, err := t.keys.of(t.at.schema, f.keyIDs)
	if err != nil {
		return fault.Invalid.Errorf("the equality deletes in %s cannot be applied: %w", f.name, err)
	}
	f.keys = lakes.Keys{Columns: columns, File: f.file}

	m, e := t.metadata, f.entry
	f.file.Interpret = func(parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
		reading, err := m.interpret(e, parsed, definition)
		if err != nil {
			return lakes.Reading{}, err
		}
		return reading, checkHasKeys(parsed, reading, e.keyIDs)
	}
	return nil
}

// checkHasKeys refuses a file that lacks one of its key columns. Read as NULL, that would delete other rows.
func checkHasKeys(parsed *footer.Footer, reading lakes.Reading, keyIDs []int64) error {
	has := map[int64]bool{}
	for path := range schema.All(parsed.Columns) {
		if id, hasID := parsed.FieldID(path.Column()); hasID {
			has[id] = true
		}
	}
	noteMapped(has, reading.Mappings)

	for _, id := range keyIDs {
		_, isConstant := reading.Constants[id]
		if !has[id] && !isConstant {
			return fault.Invalid.Errorf("it lacks column %d, by which it deletes", id)
		}
	}
	return nil
}

func noteMapped(ids map[int64]bool, mappings []*lakes.Mapping) {
	for _, m := range mappings {
		ids[m.ID] = true
		noteMapped(ids, m.Children)
	}
}

// keyColumns finds the columns by which equality deletes match.
type keyColumns struct {
	*metadata
	converted map[*tableSchema][]*schema.Column
	found     map[keySet][]*schema.Column
}

type keySet struct {
	schema *tableSchema
	ids    string
}

func newKeyColumns(m *metadata) *keyColumns {
	return &keyColumns{metadata: m, converted: map[*tableSchema][]*schema.Column{}, found: map[keySet][]*schema.Column{}}
}

// of returns the columns with some ids, as a version with a schema has them. A field comes
// within its structs, which have no other fields than the keys.
func (k *keyColumns) of(s *tableSchema, ids []int64) ([]*schema.Column, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	set := keySet{schema: s, ids: fmt.Sprint(ids)}
	if known := k.found[set]; known != nil {
		return known, nil
	}

	var columns []*schema.Column
	for _, id := range ids {
		path := k.pathOf(s, id)
		if path == nil {
			return nil, fmt.Errorf("no schema that rlfs can read has column %d", id)
		}
		if slices.ContainsFunc(path, func(c *schema.Column) bool { return c.Kind == schema.List || c.Kind == schema.Map }) {
			return nil, fmt.Errorf("column %s is in a list or a map", path)
		}
		graft(&columns, path)
	}
	k.found[set] = columns
	return columns, nil
}

// pathOf looks in the newest schema that has a column, if it has been dropped from the one in hand.
func (k *keyColumns) pathOf(inHand *tableSchema, id int64) schema.Path {
	for _, s := range slices.Backward(append(slices.Clone(k.Schemas), inHand)) {
		if k.converted[s] == nil {
			k.converted[s], _ = s.columns(quietly) // one that cannot be shown is passed over
		}
		if path := schema.ByID(k.converted[s], id); path != nil {
			return path
		}
	}
	return nil
}

// graft adds the column at the end of a path to some columns, with the structs on the way.
func graft(columns *[]*schema.Column, path schema.Path) {
	c := footer.Counterpart(*columns, path[0])
	if c == nil {
		c = proto.CloneOf(path[0])
		c.Name = fmt.Sprint("key", c.Id) // a dropped column's name may have gone to another
		c.NotNull = false
		if len(path) > 1 {
			c.Children = nil
		}
		*columns = append(*columns, c)
	}

	if len(path) > 1 {
		graft(&c.Children, path[1:])
	}
}
