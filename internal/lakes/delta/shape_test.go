package delta

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func physical(name string, id int) string {
	return fmt.Sprintf(`"delta.columnMapping.physicalName":%q,"delta.columnMapping.id":%d`, name, id)
}

func mappedBy(mode string) object {
	return object{"configuration": object{"delta.columnMapping.mode": mode}}
}

func arrayOf(element string) string { return `{"type":"array","elementType":` + element + `}` }

func mapOf(key, value string) string {
	return `{"type":"map","keyType":` + key + `,"valueType":` + value + `}`
}

func changed(from, to string) string {
	return fmt.Sprintf(`"delta.typeChanges":[{"fromType":%q,"toType":%q}]`, from, to)
}

func (l *handLog) define(version int64) (*schema.Definition, error) {
	return l.open(version).Define(lakes.OnlyTable, version, l.access.Notice)
}

var typeCases = map[string]string{
	`"byte"`:                   "TINYINT",
	`"float"`:                  "FLOAT",
	`"binary"`:                 "BLOB",
	`"timestamp"`:              "TIMESTAMP WITH TIME ZONE",
	`"timestamp_ntz"`:          "TIMESTAMP",
	`"decimal(38, 2)"`:         "DECIMAL(38,2)",
	`"decimal"`:                "DECIMAL(10,0)",
	`"varchar(5)"`:             "VARCHAR",
	`"void"`:                   "INTEGER",
	`"interval year to month"`: "INTEGER",
	`"interval day to second"`: "BIGINT",

	mapOf(`"string"`, arrayOf(`"date"`)):                   "MAP(VARCHAR, DATE[])",
	`{"type":"udt","sqlType":` + arrayOf(`"double"`) + `}`: "DOUBLE[]",
}

func TestTypes(t *testing.T) {
	for text, want := range typeCases {
		parsed := assert.Must(parseSchema(structOf(column("c", text)), mapNothing))
		assert.Equal(t, text, schema.TypeSQL(parsed.columns[0]), want)
	}
}

func TestADefinition(t *testing.T) {
	l := newLog(t)
	l.commit(0, protocolWith("variantType", "typeWidening"), metadataOf(
		object{"description": "of the table", "partitionColumns": []string{"P", "a"}},
		column("a", `"double"`, `"comment":"of a"`, changed("integer", "double")),
		column("p", `"timestamp_ntz"`, changed("date", "timestamp_ntz")),
	))

	definition := assert.Must(l.define(0))
	a, p := definition.Columns[0], definition.Columns[1]
	assert.Equal(t, "the comments", []string{definition.Comment, a.Comment}, []string{"of the table", "of a"})
	assert.Equal(t, "the keys", []int64{definition.PartitionBy[0].ColumnId, definition.PartitionBy[1].ColumnId}, []int64{p.Id, a.Id})
	assert.Equal(t, "NOT NULL", a.NotNull, false)
}

func TestARefusalConcernsOnlyItsVersions(t *testing.T) {
	id := column("id", `"long"`)
	mapping := protocolWith("columnMapping")
	deep := `"long"`
	for range 2 * schema.MaxDepth {
		deep = arrayOf(deep)
	}

	for words, actions := range map[string][]string{
		"feature fromTheFuture":     {protocolWith("deletionVectors", "fromTheFuture")},
		"reader version 4":          {`{"protocol":{"minReaderVersion":4}}`},
		"reader version 0":          {`{"protocol":{}}`},
		"commits (catalogManaged)":  {protocolWith("catalogManaged")},
		"commitCoordinator-preview": {metadataOf(object{"configuration": object{"delta.coordinatedCommits.commitCoordinator-preview": "uc"}}, id)},
		"orc, not Parquet":          {metadataOf(object{"format": object{"provider": "orc"}}, id)},

		"column s: column v: its type, VARIANT": {metadataOf(object{}, column("s", structOf(column("v", arrayOf(`"variant"`)))))},

		"its type, geometry":  {metadataOf(object{}, column("g", `"geometry(OGC:CRS84)"`))},
		"1 to 38 digits":      {metadataOf(object{}, column("d", `"decimal(40,0)"`))},
		"nested deeper":       {metadataOf(object{}, column("d", deep))},
		"not a widening":      {metadataOf(object{}, column("id", `"string"`, changed("long", "string")))},
		"at least one column": {metadataOf(object{})},
		"not a JSON object":   {metadataOf(object{"schemaString": "{"})},
		`"p" is not in its`:   {metadataOf(object{"partitionColumns": []string{"p"}}, id)},
		`mode is "hash"`:      {mapping, metadataOf(mappedBy("hash"), id)},
		"no physical name":    {mapping, metadataOf(mappedBy("name"), id)},
		"it has no id":        {mapping, metadataOf(mappedBy("id"), column("id", `"long"`, `"delta.columnMapping.physicalName":"x"`))},
		"the id of another":   {mapping, metadataOf(mappedBy("id"), column("a", `"long"`, physical("a", 1)), column("b", `"long"`, physical("b", 1)))},
	} {
		t.Run(strings.ReplaceAll(words, `"`, ""), func(t *testing.T) {
			l := newLog(t)
			l.appends(0)
			l.commit(1, actions...)

			assert.FailsAs(t, assert.ErrOf(l.define(1)), fault.ErrInvalid, words)
			assert.FailsAs(t, l.newestPieces()[0].Problem, fault.ErrInvalid, words)
			assert.NoError(t, assert.ErrOf(l.define(0)))

			l.commit(2, plainProtocol, plainMetadata)
			assert.Equal(t, "the files of a later version", l.files(l.pieces(l.open(0, 1, 2), 2)), "f0")
		})
	}
}
