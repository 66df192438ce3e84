package importer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// piece is some of an origin's rows, as files of the root.
type piece struct {
	// signature is equal for two pieces only if they have the same rows. It starts with the origin's name.
	signature string
	// arrival, unless it is allRows, picks the rows of a merged file that begin at that snapshot.
	arrival int64
	files   []*stage.File
	// entries are set once the files have been added.
	entries []catalog.Entry
}

const (
	allRows         = -1
	signatureDivide = "/"
)

// piecesAt returns the origin's pieces at a snapshot, without their files. Rows are only ever deleted,
// so their count tells which are.
func (o *origin) piecesAt(snapshot int64) (pieces []*piece) {
	if !o.Has(snapshot) {
		return nil
	}
	var changes int64
	for _, d := range o.deletions {
		if d.Has(snapshot) {
			changes += int64(len(d.positions))
		}
	}
	for _, batch := range o.batches {
		if !batch.Has(snapshot) {
			changes += batch.Rows
		}
	}
	arrivals := []int64{allRows}
	if arrived, _ := slices.BinarySearch(o.arrivals, snapshot+1); arrived < len(o.arrivals) {
		arrivals = o.arrivals[:arrived]
	}
	for _, arrival := range arrivals {
		pieces = append(pieces, &piece{signature: fmt.Sprint(o.name, signatureDivide, arrival, signatureDivide, changes), arrival: arrival})
	}
	return pieces
}

// build makes a piece's files, with the table's columns at a snapshot.
func (im *importer) build(ctx context.Context, o *origin, p *piece, definition *schema.Definition, snapshot int64) ([]*stage.File, error) {
	return im.Job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
		if o.data == nil {
			return im.buildInlined(ctx, step, o, definition, snapshot)
		}
		whole, err := im.conform(ctx, step, o, definition)
		if err != nil || whole == nil {
			return nil, err
		}
		selector, err := o.selector(step, p, snapshot)
		if err != nil || selector == nil {
			return []*stage.File{whole}, err
		}
		switch cut, err := step.Cut(ctx, whole, definition.Columns, *selector); {
		case err != nil || cut.Picked == whole.Rows:
			return nil, err
		case cut.Picked == 0:
			return []*stage.File{whole}, nil
		default:
			return cut.Kept, nil
		}
	})
}

// selector picks the rows that a piece does not have at a snapshot, or is nil if it has them all.
func (o *origin) selector(step *stage.Job, p *piece, snapshot int64) (*stage.Selector, error) {
	var queries []string
	if p.arrival != allRows {
		queries = append(queries, fmt.Sprintf("SELECT position FROM %s WHERE snapshot <> %d", o.snapshotsSQL(), p.arrival))
	}
	var positions []byte
	for _, d := range o.deletions {
		for i := 0; d.Has(snapshot) && i < len(d.positions); i++ {
			positions = append(strconv.AppendInt(positions, d.positions[i], 10), '\n')
		}
	}
	if len(positions) > 0 {
		path, err := step.TempPath()
		if err = cmp.Or(err, os.WriteFile(path, positions, 0o600)); err != nil {
			return nil, err
		}
		queries = append(queries, fmt.Sprintf("SELECT DISTINCT position FROM read_csv(%s, auto_detect = false, header = false, hive_partitioning = false, columns = {'position': 'BIGINT'}) WHERE position < %d",
			names.Literal(names.Glob(path)), o.data.Rows))
	}
	if len(queries) == 0 {
		return nil, nil
	}
	return &stage.Selector{
		Reads:  func(*schema.Column) bool { return false },
		Pick:   func(*engine.Session, string, string) (string, error) { return strings.Join(queries, " UNION "), nil },
		Forget: true,
	}, nil
}

// conform gives a data file the table's columns, with every row still in its place.
func (im *importer) conform(ctx context.Context, step *stage.Job, o *origin, definition *schema.Definition) (*stage.File, error) {
	parsed, err := step.Footer(ctx, o.file)
	if err == nil && parsed.Rows != o.data.Rows {
		err = fault.Invalid.Errorf("it has %d rows, not the %d in the catalog", parsed.Rows, o.data.Rows)
	}
	if err != nil {
		return nil, err
	}
	mappings, err := im.mappingsOf(o, parsed)
	if err != nil {
		return nil, err
	}
	if err := label(parsed, parsed.Columns, definition.Columns, mappings, mappings != nil); err != nil {
		return nil, err
	}
	fromPath, err := o.pathValues(mappings)
	if err != nil {
		return nil, err
	}
	file := *o.file
	file.Stats, file.Partition = &records.Stats{}, o.buckets(definition)
	for id, has := range o.data.HasNaN {
		file.Stats.Columns = append(file.Stats.Columns, &records.ColumnStats{ColumnId: id, HasNan: &has})
	}
	return step.ReshapeInOrder(ctx, &file, parsed, definition.Columns, func(c *schema.Column) *string {
		if value, ok := fromPath[c.Id]; ok {
			return value
		}
		return c.InitialDefault
	})
}

// label gives a file's columns the ids of the table's: by a mapping of their names, or else by their field ids.
func label(parsed *footer.Footer, file, table []*schema.Column, mappings []*ducklake.Mapping, byName bool) error {
	for _, from := range file {
		id, known := parsed.FieldID(from)
		var below []*ducklake.Mapping
		if byName {
			at := slices.IndexFunc(mappings, func(m *ducklake.Mapping) bool { return !m.IsPartition && names.Fold(m.Source) == names.Fold(from.Name) })
			if known = at >= 0; known {
				id, below = mappings[at].Target, mappings[at].Children
			}
		}
		if to := footer.Counterpart(table, &schema.Column{Id: id}); known && to != nil {
			if err := labelAs(parsed, from, to, below, byName); err != nil {
				return fmt.Errorf("column %s: %w", from.Name, err)
			}
		}
	}
	return nil
}

func labelAs(parsed *footer.Footer, from, to *schema.Column, mappings []*ducklake.Mapping, byName bool) error {
	switch from.Id = to.Id; {
	case from.Kind == schema.Struct && to.Kind == schema.Struct:
		return label(parsed, from.Children, to.Children, mappings, byName)
	case schema.IsNested(from) && from.Kind == to.Kind: // a list's and a map's parts go by position
		for i, child := range to.Children {
			var below []*ducklake.Mapping
			if at := slices.IndexFunc(mappings, func(m *ducklake.Mapping) bool { return m.Target == child.Id }); at >= 0 {
				below = mappings[at].Children
			}
			if err := labelAs(parsed, from.Children[i], child, below, byName); err != nil {
				return err
			}
		}
	case to.Kind == schema.Geometry && (from.Kind == schema.Geometry || from.Kind == schema.Blob),
		to.Kind == schema.TimestampS && from.Kind == schema.Timestamp && !byName:
		parsed.Relabel(from, to)
	case !schema.Converts(from, to) && (!parsed.IsInt96(from) || to.Kind != schema.TimestampTZ):
		return fault.Invalid.Errorf("it is %s in the file, but %s in the table", schema.TypeSQL(from), schema.TypeSQL(to))
	}
	return nil
}

// pathValues returns, by id, the columns that a mapping takes from the file's Hive path.
func (o *origin) pathValues(mappings []*ducklake.Mapping) (map[int64]*string, error) {
	values, inPath := map[int64]*string{}, hive.Constants(o.location.String())
	for _, m := range mappings {
		for _, constant := range inPath {
			if m.IsPartition && names.Fold(constant.Column) == names.Fold(m.Source) {
				values[m.Target] = constant.Value
			}
		}
		if _, found := values[m.Target]; m.IsPartition && !found {
			return nil, fault.Invalid.Errorf("its path lacks the partition %s= that its mapping names", m.Source)
		}
	}
	return values, nil
}

// buckets returns the file's buckets. Its other partitions follow from its stats.
func (o *origin) buckets(definition *schema.Definition) (values []*records.PartitionValue) {
	for _, layout := range o.table.Partitionings {
		if o.data.Partitioning == nil || layout.ID != *o.data.Partitioning {
			continue
		}
		for i, key := range layout.Keys {
			ours := key.Convert(definition.Columns)
			text, recorded := o.data.Partition[i]
			if ours.GetTransform() != partitioning.Bucket || !recorded || text == nil || !ducklake.HashesAlike(schema.ByID(definition.Columns, key.Column).Column()) {
				continue
			}
			if number, err := strconv.ParseInt(*text, 10, 32); err == nil {
				values = append(values, &records.PartitionValue{Key: ours, Value: scalar.IntKey(number)})
			}
		}
	}
	return values
}

// buildInlined writes the rows that one snapshot inlined, and that are still there at another.
func (im *importer) buildInlined(ctx context.Context, step *stage.Job, o *origin, definition *schema.Definition, snapshot int64) ([]*stage.File, error) {
	// Its columns are those of its schema version, unless DuckLake has since forgotten them along with expired snapshots.
	then, err := im.Definition(o.table, max(o.inlined.Snapshot, o.Begin), func(string) {})
	var stored []engine.ResultColumn
	table := ducklake.InlinedSQL(im.database, o.inlined)
	if err == nil {
		err = step.Engine.With(ctx, func(s *engine.Session) (err error) {
			stored, err = s.Describe("SELECT * FROM " + table)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	const rowID, begin, end, own = 0, 1, 2, 3 // by position, since a table's column may have one of their names
	list := make([]string, len(definition.Columns))
	for i, c := range definition.Columns {
		from, value := footer.Counterpart(then.Columns, c), "NULL"
		if from != nil {
			at := own + slices.Index(then.Columns, from)
			if len(stored) != own+len(then.Columns) {
				at = slices.IndexFunc(stored, func(s engine.ResultColumn) bool { return s.Name == from.Name })
			}
			if at < own {
				return nil, fault.Invalid.Errorf("it lacks the column %s", from.Name)
			}
			value = "CAST(" + footer.SubsetName(at) + " AS " + engine.ReadType(from) + ")"
		}
		list[i] = engine.Conversion{Fill: stage.InitialDefaults}.SQL(value, from, c)
	}
	name := footer.SubsetName
	from := fmt.Sprintf("%s%s WHERE %s = %d AND (%[5]s IS NULL OR %[5]s > %d) ORDER BY %s",
		table, engine.ByPosition(len(stored)), name(begin), o.Begin, name(end), snapshot, name(rowID))
	return step.Write(ctx, stage.Query{Values: list, From: from}, stage.ShapeOf(definition))

}
