package iceberg

import (
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func (b *table) tryDefine() (*schema.Definition, error) {
	opened := b.open()
	return opened.Define(lakes.OnlyTable, opened.Outline().Versions.Newest(), b.access.Notice)
}

func withDefault(c object, value any) object {
	c["initial-default"] = value
	return c
}

func TestTypesAndDefaults(t *testing.T) {
	b := newTable(t)
	for _, c := range []struct {
		kind, value any
		want        string
	}{
		{"long", math.MinInt64, "BIGINT -9223372036854775808"},
		{"boolean", false, "BOOLEAN false"},
		{"float", 0.1, "FLOAT 0.1"},
		{"decimal( 9, 2 )", "14.20", "DECIMAL(9,2) 14.20"},
		{"time", "22:31:08.123456", "TIME 22:31:08.123456"},
		{"timestamptz", "2017-11-16T22:31:08+00:00", "TIMESTAMP WITH TIME ZONE 2017-11-16 22:31:08+00"},
		{"timestamp_ns", "2017-11-16T22:31:08.123456789", "TIMESTAMP_NS 2017-11-16 22:31:08.123456789"},
		{"string", "null", "VARCHAR null"},
		{"fixed[2]", "00ff", `BLOB \x00\xFF`},
		{"unknown", nil, "INTEGER "},
		{"geometry", nil, `GEOMETRY {"encoding":"WKB"}`},
		{"geography(srid:4326, spherical)", nil, `GEOMETRY {"crs":"srid:4326","edges":"spherical","encoding":"WKB"}`},
		{object{"type": "map", "key-id": 2, "key": "uuid", "value-id": 3, "value": object{"type": "list", "element-id": 4, "element": "date"}}, nil, "MAP(UUID, DATE[]) "},
	} {
		b.evolve(withDefault(column(1, "c", c.kind), c.value))
		made := assert.Must(b.tryDefine()).Columns[0]
		assert.Equal(t, "the column", schema.TypeSQL(made)+" "+made.GetInitialDefault()+made.Geo, c.want)
	}
}

func TestColumnsThatCannotBeHeldFailOnlyTheirVersions(t *testing.T) {
	var deep any = "int"
	for id := range 70 {
		deep = object{"type": "list", "element-id": 10 + id, "element": deep}
	}

	b := newTable(t)
	b.advance()
	for words, c := range map[string]object{
		"column v: its type, VARIANT": column(3, "v", "variant"),
		"KARNEY":                      column(3, "v", "geography(srid:4326, karney)"),
		"1 to 38 digits":              column(3, "v", "decimal(39,0)"),
		"deeper than":                 column(3, "v", deep),
		"is taken":                    column(1, "v", "int"),
		"same name":                   column(3, "ID", "int"),
		"initial default":             withDefault(column(3, "v", object{"type": "struct", "fields": []object{column(4, "x", "int")}}), object{}),
		"does not fit INTEGER":        withDefault(column(3, "v", "int"), "x"),
	} {
		b.evolve(column(1, "id", "long"), c)
		assert.FailsAs(t, assert.ErrOf(b.tryDefine()), fault.ErrInvalid, words)
		assert.NoError(t, assert.ErrOf(b.open().Define(lakes.OnlyTable, 1000_000, quietly)))
	}
}

func TestPartitionFieldsBecomeKeysOrNotices(t *testing.T) {
	b := newTable(t)
	b.push("partition-specs", specOf(2, "truncate[2]", "void", "bucket[4]", "identity", "zorder"))
	b.json["default-spec-id"] = 2

	assert.Equal(t, "the keys", fmt.Sprint(partitioning.KeysOf(assert.Must(b.tryDefine()))), "[bucket(4, part) part]")
	notices := strings.Join(b.access.Notices(), "\n")
	assert.Equal(t, "notices", strings.Count(notices, "has no counterpart"), 2)
	assert.Equal(t, "the transform", strings.Contains(notices, "truncate[2]"), true)
}

func TestAVersionIsPartitionedAsItsFilesAre(t *testing.T) {
	b := newTable(t)
	b.push("partition-specs", specOf(2, "bucket[4]"))
	byValue := b.manifest(1, dataFile("a").in("x"))
	b.advance(b.manifest(0, dataFile("z")))
	b.advance(byValue, b.manifest(0))
	b.advance(byValue, b.manifestOfType(2, `"int"`, dataFile("b").in(1)))
	b.json["default-spec-id"] = 2
	assert.Equal(t, "the files", b.history(), []string{"z", "a", "a b"})

	opened := b.open()
	var keys []string
	for _, v := range opened.Outline().Versions {
		keys = append(keys, fmt.Sprint(partitioning.KeysOf(assert.Must(opened.Define(lakes.OnlyTable, v.ID, quietly)))))
	}
	assert.Equal(t, "the keys", keys, []string{"[]", "[part]", "[bucket(4, part)]"})
}

func TestAPartitionsValueBecomesItsColumns(t *testing.T) {
	for _, c := range []struct {
		kind  string
		value any
		want  string
	}{
		{"long", int32(-7), "-7"},
		{"double", float32(0.1), "0.10000000149011612"},
		{"float", float32(0.1), "0.1"},
		{"decimal(9,2)", big.NewRat(-3, 2), "-1.50"},
		{"date", int32(-1), "1969-12-31"},
		{"timestamp", time.Unix(86400, 0).UTC(), "1970-01-02 00:00:00"},
		{"timestamptz", int64(1), "1970-01-01 00:00:00.000001+00"},
		{"time", time.Hour, "01:00:00"},
		{"string", "", ""},
		{"binary", []byte{0, 'a'}, `\x00a`},
		{"uuid", [16]byte{15: 1}, "00000000-0000-0000-0000-000000000001"},
	} {
		text := assert.Must(constantText(assert.Must(primitive(c.kind)), assert.Must(plainValue(c.value))))
		assert.Equal(t, c.kind, *text, c.want)
	}
	assert.Fails(t, assert.ErrOf(constantText(assert.Must(primitive("decimal(9,2)")), int64(1))), "not of the type")
}

func (b *table) footerOf(query, options string) *footer.Footer {
	path := filepath.Join(b.access.Scratch.Path, b.newName("%d.parquet"))
	assert.NoError(b.t, b.access.Engine.With(b.t.Context(), func(s *engine.Session) error {
		return s.Exec(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet%s)", query, path, options))
	}))
	data := assert.Must(os.ReadFile(path))
	return assert.Must(footer.Read(strings.NewReader(string(data)), int64(len(data))))
}

// bind spells the ids that a file's columns get, in their order.
func (b *table) bind(file *lakes.File, parsed *footer.Footer) (string, error) {
	definition := assert.Must(b.tryDefine())
	reading, err := file.Interpret(parsed, definition)
	if err != nil {
		return "", err
	}
	assert.NoError(b.t, reading.Bind(parsed, definition.Columns))

	var ids []int64
	for path := range schema.All(parsed.Columns) {
		ids = append(ids, path.Column().Id)
	}
	return fmt.Sprint(ids), nil
}

func TestFilesWithoutIDsGoByTheNameMapping(t *testing.T) {
	b := newTable(t)
	point := object{"type": "struct", "fields": []object{column(5, "y", "int")}}
	b.evolve(column(1, "key", "long"), column(2, "part", "string"), column(3, "points", object{"type": "list", "element-id": 4, "element": point}))
	b.advance(b.manifest(1, dataFile("a").in("x")))
	bind := func(query, options string) (string, error) {
		return b.bind(b.head(b.look())[0].File, b.footerOf(query, options))
	}
	assert.FailsAs(t, assert.ErrOf(bind("SELECT 1 AS id", "")), fault.ErrInvalid, "no name mapping")

	b.json["properties"] = object{"schema.name-mapping.default": `[{"field-id": 1, "names": ["id", "key"]}, {"field-id": 2, "names": ["part"]},
		{"field-id": 3, "names": ["points"], "fields": [{"field-id": 4, "names": ["element"], "fields": [{"field-id": 5, "names": ["x", "y"]}]}]}]`}
	assert.Equal(t, "by name", assert.Must(bind("SELECT [{'x': 1, 'z': 2}] AS points, 1 AS id, 'ignored' AS part", "")), "[3 4 5 0 1 0]")
	assert.Equal(t, "in another case", assert.Must(bind("SELECT 1 AS KEY", "")), "[0]")
	assert.Equal(t, "an id wins", assert.Must(bind("SELECT 'x' AS id, 1 AS key", ", FIELD_IDS {id: 2}")), "[2 1]")
	assert.FailsAs(t, assert.ErrOf(bind("SELECT 1 AS id, 2 AS key", "")), fault.ErrInvalid, "does not tell its column key")
}

func TestAFileKnowsItsPartition(t *testing.T) {
	b := newTable(t)
	b.push("partition-specs", specOf(2, "bucket[4]"))
	b.advance(b.manifest(1, dataFile("a").in("x"), dataFile("b").in(nil)), b.manifestOfType(2, `"int"`, dataFile("c").in(3)))
	parsed := b.footerOf("SELECT 1 AS id", ", FIELD_IDS {id: 1}")
	definition := assert.Must(b.tryDefine())

	var readings []lakes.Reading
	for _, p := range b.head(b.look()) {
		readings = append(readings, assert.Must(p.File.Interpret(parsed, definition)))
	}
	assert.Equal(t, "a value", readings[0].Constants, map[int64]*string{2: new("x")})
	assert.Equal(t, "NULL", readings[1].Constants, map[int64]*string{2: nil})
	assert.Equal(t, "no constant for a bucket", len(readings[2].Constants), 0)
	assert.Equal(t, "the bucket", readings[2].Buckets[0].Value, []byte{0x81, 3})
}

func TestEqualityDeletesMustHaveTheirColumns(t *testing.T) {
	b := newTable(t)
	data := b.manifest(0, dataFile("a"))
	b.advance(data)
	b.advance(data, b.manifest(0, equalityFile("e", 2)))
	keys := assert.Must(b.head(b.look())[0].Deleted(t.Context(), b)).Keys[0]

	assert.Equal(t, "with it", assert.Must(b.bind(keys.File, b.footerOf("SELECT 'x' AS p", ", FIELD_IDS {p: 2}"))), "[2]")
	assert.FailsAs(t, assert.ErrOf(b.bind(keys.File, b.footerOf("SELECT 1 AS id", ", FIELD_IDS {id: 1}"))), fault.ErrInvalid, "lacks column 2")
}
