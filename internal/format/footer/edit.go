package footer

import (
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var errFooterTooLarge = fault.Invalid.Errorf("its footer would be over the limit of 256 MiB; compact the table first")

// Edit describes a file with a table's columns that is made of another file's chunks.
// Nothing of a row group or a column that it leaves out is in the result.
type Edit struct {
	// From is the original, with its columns labelled.
	From *Footer
	// Groups are those of its row groups that stay.
	Groups  []Group
	Columns []*schema.Column
	// Converted has, for each of Groups, a labelled file of one row group. Its columns replace the original's.
	Converted []*Footer
	// Constants has, by id, the value of each column that is in neither. Without one, it is NULL.
	Constants map[int64]scalar.Key
	// Unbounded holds the leaves whose bounds would mislead a reader, and are left out.
	Unbounded map[int64]bool
	// FieldIDs makes the columns' ids their Parquet field ids.
	FieldIDs bool
}

// leafSource says where a leaf's chunks come from.
type leafSource struct {
	form      *form // nil for a constant
	converted bool
	constant  scalar.Key
}

// Apply returns the pieces of the new file, and its footer with the columns labelled.
func (e Edit) Apply() ([]Piece, *Footer, error) {
	writer := schemaWriter{withIDs: e.FieldIDs, elements: [][]byte{rootElement(len(e.Columns))}}
	sources, err := e.plan(&writer)
	if err != nil {
		return nil, nil, err
	}
	var a assembly
	inPlace := e.keepsEveryChunk(sources)
	switch {
	case inPlace:
		a.add(Piece{From: e.From, Length: e.From.FileSize - e.From.Size})
	case len(e.Groups) > 0 && e.From.FileSize > 0 && slices.ContainsFunc(sources, func(s leafSource) bool { return s.form != nil && !s.converted }):
		a.add(Piece{From: e.From, Length: int64(len(magic))})
	default:
		a.add(Piece{Bytes: []byte(magic)})
	}
	for g, group := range e.Groups {
		for i, source := range sources {
			e.addChunk(&a, g, writer.leaves[i], source, inPlace)
		}
		if inPlace && group.fields.has(groupSorting) {
			a.endGroup(group.Rows, group.fields.field(groupSorting))
		} else {
			a.endGroup(group.Rows)
		}
	}
	more := []wireField{list(fileColumnOrders, wireStruct, e.orders(sources)...)}
	if pairs := e.carriedMetadata(sources); len(pairs) > 0 {
		more = append(more, list(fileKeyValues, wireStruct, pairs...))
	}
	pieces, made, err := a.finish(e.From, writer.elements, more...)
	if err != nil {
		return nil, nil, err
	}
	return pieces, made, made.Label(e.Columns)
}

// plan writes the schema, and finds the source of each leaf.
func (e Edit) plan(writer *schemaWriter) (sources []leafSource, err error) {
	byID := map[int64]*schema.Column{}
	for _, c := range e.From.Columns {
		byID[c.Id] = c
	}
	for _, c := range e.Columns {
		file, from := e.From, byID[c.Id]
		if len(e.Converted) > 0 && Counterpart(e.Converted[0].Columns, c) != nil {
			file, from = e.Converted[0], Counterpart(e.Converted[0].Columns, c)
		}
		var forms []*form
		repetition := int64(optional)
		if from == nil || len(e.Groups) == 0 {
			for range schema.Leaves(c) {
				sources = append(sources, leafSource{constant: e.Constants[c.Id]})
			}
		} else {
			var ok bool
			if forms, ok = file.reuse(from, c); !ok {
				return nil, fmt.Errorf("column %s is stored as %s, which cannot serve as %s", c.Name, schema.TypeSQL(from), schema.TypeSQL(c))
			}
			if file.forms[from].required {
				repetition = required
			}
			for _, f := range forms {
				sources = append(sources, leafSource{form: f, converted: file != e.From})
			}
		}
		writer.write(c, repetition, writtenLeaf{}, &forms)
	}
	return sources, nil
}

// keepsEveryChunk reports whether the original's body can stay whole, page indexes and bloom filters too.
func (e Edit) keepsEveryChunk(sources []leafSource) bool {
	if len(e.Groups) != len(e.From.Groups) || len(sources) != e.From.leaves || len(e.Unbounded) > 0 || e.From.irregular {
		return false
	}
	for i, source := range sources {
		if source.form == nil || source.converted || source.form.leaf != i {
			return false
		}
	}
	return true
}

func (e Edit) addChunk(a *assembly, g int, leaf writtenLeaf, source leafSource, inPlace bool) {
	path := list(metaPath, wireBinary, leaf.path...)
	file, group := e.From, e.Groups[g]
	if source.form == nil {
		pages, meta := constantChunk(leaf, source.constant, group.Rows)
		a.describe(nil, meta.with(path), 0, a.size)
		a.add(Piece{Bytes: pages})
		return
	}
	if source.converted {
		file, group = e.Converted[g], e.Converted[g].Groups[0]
	}
	c := group.chunks[source.form.leaf]
	meta := c.meta().with(path)
	if e.Unbounded[leaf.column.Id] {
		meta = meta.with(nested(metaStats, meta.object(metaStats).without(statsOldMax, statsOldMin, statsMax, statsMin)...))
	}
	if inPlace {
		a.describe(parseObject(c.encoded), meta, c.offset, 0)
	} else {
		a.move(file, c, meta)
	}
}

func (e Edit) orders(sources []leafSource) (orders [][]byte) {
	for _, source := range sources {
		if source.form != nil && !source.converted && e.From.orders != nil {
			orders = append(orders, e.From.orders[source.form.leaf])
		} else {
			orders = append(orders, object{nested(orderOfType)}.encode())
		}
	}
	return orders
}

// Constant returns a file whose rows all have the given values, by id, and are otherwise NULL.
// The same arguments give the same bytes, in every release.
func Constant(columns []*schema.Column, values map[int64]scalar.Key, rows int64) ([]byte, error) {
	edit := Edit{From: &Footer{}, Columns: columns, Constants: values}
	if rows > 0 {
		edit.Groups = []Group{{Rows: rows}}
	}
	pieces, _, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	return pieces[0].Bytes, nil
}

// Subset returns the pieces of a file that has only some row groups and top-level columns, stored as
// they are here, for the engine to read. It names each column after its position in the list: c0, c1….
// It leaves out the metadata, and the bounds of floats, which do not account for NaN.
func (f *Footer) Subset(groups []Group, columns []*schema.Column) ([]Piece, error) {
	elements := [][]byte{rootElement(len(columns))}
	nodes := make([]*node, len(columns))
	position := make(map[*schema.Column]int, len(f.Columns))
	for i, c := range f.Columns {
		position[c] = i
	}
	for i, c := range columns {
		nodes[i] = f.top[position[c]]
		elements = appendElements(elements, nodes[i], SubsetName(i))
	}
	var a assembly
	a.add(Piece{Bytes: []byte(magic)})
	for _, group := range groups {
		for _, n := range nodes {
			for _, c := range group.chunks[n.firstLeaf:n.endLeaf] {
				meta := c.meta()
				if physical := meta.intOr(metaType, 0); physical == typeFloat || physical == typeDouble || physical == typeFixed {
					meta = meta.without(metaStats)
				}
				a.move(f, c, meta)
			}
		}
		a.endGroup(group.Rows)
	}
	pieces, _, err := a.finish(f, elements)
	return pieces, err
}

// SubsetName is the name that Subset gives the column at a position.
func SubsetName(position int) string { return fmt.Sprint("c", position) }

// appendElements copies a subtree under a new name. A legacy list is known by its entries being named
// after it, so they follow a rename.
func appendElements(elements [][]byte, n *node, name string) [][]byte {
	fields := n.fields.with(text(elementName, name))
	if logical, _ := fields.union(elementLogical); logical == logicalGeometry || logical == logicalGeography {
		fields = fields.without(elementLogical)
	}
	elements = append(elements, fields.encode())
	for _, child := range n.children {
		childName := child.name()
		if childName == n.name()+"_tuple" && n.converted() == convertedList {
			childName = name + "_tuple"
		}
		elements = appendElements(elements, child, childName)
	}
	return elements
}
