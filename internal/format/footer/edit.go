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
	// Replacements has, by position in Groups, labelled files of one row group whose columns replace the original's in
	// just that group. A column that From.Mixes refuses must be replaced in every group.
	Replacements map[int][]*Footer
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
	// replaced has the chunk of each row group that has a replacement for the leaf, by its position.
	replaced map[int]replacement
}

// isOriginal reports whether the leaf's chunks are those of the file that is edited.
func (s leafSource) isOriginal() bool { return s.form != nil && !s.converted }

// Apply returns the segments of the new file, and its footer with the columns labelled.
func (e Edit) Apply() ([]Segment, *Footer, error) {
	writer := schemaWriter{withIDs: e.FieldIDs, elements: [][]byte{rootElement(len(e.Columns))}}
	sources, err := e.plan(&writer)
	if err != nil {
		return nil, nil, err
	}

	var a assembly
	inPlace := e.keepsEveryChunk(sources)
	a.add(e.opening(sources, inPlace))
	for g, group := range e.Groups {
		for i, source := range sources {
			e.addChunk(&a, g, writer.leaves[i], source, inPlace)
		}
		if inPlace && group.fields.has(groupSorting) { // it names columns by position
			a.endGroup(group.Rows, group.fields.field(groupSorting))
		} else {
			a.endGroup(group.Rows)
		}
	}

	more := []wireField{list(fileColumnOrders, wireStruct, e.orders(sources)...)}
	if pairs := e.carriedMetadata(sources); len(pairs) > 0 {
		more = append(more, list(fileKeyValues, wireStruct, pairs...))
	}
	segments, made, err := a.finish(e.From, writer.elements, more...)
	if err != nil {
		return nil, nil, err
	}
	if err := made.Label(e.Columns); err != nil {
		return nil, nil, err
	}
	return segments, made, nil
}

// opening is the new file's first segment: the original's whole body, or else only the magic. That is
// the original's if any chunk is, so that it can be one segment with the first chunk.
func (e Edit) opening(sources []leafSource, inPlace bool) Segment {
	if inPlace {
		return Segment{From: e.From, Length: e.From.FileSize - e.From.Size}
	}
	if len(e.Groups) > 0 && e.From.FileSize > 0 && slices.ContainsFunc(sources, leafSource.isOriginal) {
		return Segment{From: e.From, Length: int64(len(magic))}
	}
	return Segment{Bytes: []byte(magic)}
}

// plan writes the schema, and finds the source of each leaf.
func (e Edit) plan(writer *schemaWriter) ([]leafSource, error) {
	originals := map[int64]*schema.Column{}
	for _, c := range e.From.Columns {
		originals[c.Id] = c
	}

	var sources []leafSource
	for _, c := range e.Columns {
		file, from := e.From, originals[c.Id]
		if converted := e.convertedColumn(c); converted != nil {
			file, from = e.Converted[0], converted
		}

		replaced, err := e.replacementsOf(c)
		if err != nil {
			return nil, err
		}
		if isEverywhere := len(e.Groups) > 0 && len(replaced[0]) == len(e.Groups); isEverywhere {
			file = replaced[0][0].file
			from = Counterpart(file.Columns, c)
		}

		if from == nil || len(e.Groups) == 0 {
			for range schema.Leaves(c) {
				sources = append(sources, leafSource{constant: e.Constants[c.Id]})
			}
			writer.addColumn(c, optional, nil)
			continue
		}

		forms, ok := file.reuse(from, c)
		if !ok {
			return nil, fmt.Errorf("column %s is stored as %s, which cannot serve as %s", c.Name, schema.TypeSQL(from), schema.TypeSQL(c))
		}
		for i, f := range forms {
			sources = append(sources, leafSource{form: f, converted: file != e.From, replaced: replaced[i]})
		}
		repetition := int64(optional)
		if file.forms[from].required {
			repetition = required
		}
		writer.addColumn(c, repetition, forms)
	}
	return sources, nil
}

// convertedColumn returns a table's column as the converted files have it, or nil.
func (e Edit) convertedColumn(c *schema.Column) *schema.Column {
	if len(e.Converted) == 0 {
		return nil
	}
	return Counterpart(e.Converted[0].Columns, c)
}

// keepsEveryChunk reports whether the original's body can stay whole, page indexes and bloom filters too.
func (e Edit) keepsEveryChunk(sources []leafSource) bool {
	if len(e.Groups) != len(e.From.Groups) || len(sources) != e.From.leaves || len(e.Unbounded) > 0 || e.From.irregular || len(e.Replacements) > 0 {
		return false
	}
	for i, source := range sources {
		if !source.isOriginal() || source.form.leaf != i {
			return false
		}
	}
	return true
}

// addChunk adds one leaf of the row group at position g.
func (e Edit) addChunk(a *assembly, g int, leaf writtenLeaf, source leafSource, inPlace bool) {
	path := list(metaPath, wireBinary, leaf.path...)
	file, group := e.From, e.Groups[g]
	if source.form == nil {
		pages, meta := constantChunk(leaf, source.constant, group.Rows)
		a.describe(nil, meta.with(path), 0, a.size)
		a.add(Segment{Bytes: pages})
		return
	}

	position := source.form.leaf
	if other, isReplaced := source.replaced[g]; isReplaced {
		file, group, position = other.file, other.file.Groups[0], other.leaf
	} else if source.converted {
		file, group = e.Converted[g], e.Converted[g].Groups[0]
	}
	c := group.chunks[position]
	meta := c.meta().with(path)
	if e.Unbounded[leaf.column.Id] {
		stats := meta.object(metaStats).without(statsOldMax, statsOldMin, statsMax, statsMin)
		meta = meta.with(nested(metaStats, stats...))
	}

	if inPlace {
		a.describe(parseObject(c.encoded), meta, c.offset, 0)
	} else {
		a.move(file, c, meta)
	}
}

// orders is the new file's column_orders.
func (e Edit) orders(sources []leafSource) (orders [][]byte) {
	for _, source := range sources {
		if source.isOriginal() {
			orders = append(orders, e.From.orderOf(source.form))
		} else {
			orders = append(orders, object{nested(orderOfType)}.encode())
		}
	}
	return orders
}
