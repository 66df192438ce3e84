package delta

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// bind says which of the file's leaves each leaf of the table comes from, for the only file of version 0.
func (l *handLog) bind() (string, error) {
	definition := assert.Must(l.define(0))
	file := l.newestPieces()[0].File
	data := assert.Must(os.ReadFile(file.Location.String()))
	parsed := assert.Must(footer.Read(bytes.NewReader(data), int64(len(data))))

	reading, err := file.Interpret(parsed, definition)
	if err != nil {
		return "", err
	}
	if err := reading.Bind(parsed, definition.Columns); err != nil {
		return "", err
	}

	var pairs []string
	for _, leaf := range schema.Leaves(definition.Columns...) {
		origin := "NULL"
		if from := schema.ByID(parsed.Columns, leaf.Column().Id); from != nil {
			origin = from.String()
		} else if constant := reading.Fill(leaf.Column()); constant != nil {
			origin = *constant
		}
		pairs = append(pairs, fmt.Sprint(leaf, "=", origin))
	}
	return strings.Join(pairs, " "), nil
}

func TestColumnsAreFoundAtEveryDepth(t *testing.T) {
	const rows = "SELECT 1 AS a, 2 AS X, [{'a': 3, 'y': 4}] AS l, MAP {'k': {'a': 5, 'z': 6}} AS m"
	const ids = "FIELD_IDS {a: 2, X: 1, l: {__duckdb_field_id: 3, element: {a: 4, y: 40}}, m: {__duckdb_field_id: 5, value: {a: 6, z: 60}}}"
	columns := []string{
		column("a", `"integer"`, physical("x", 2)),
		column("late", `"integer"`, physical("new", 9)),
		column("l", arrayOf(structOf(column("y", `"long"`, physical("a", 40)))), physical("l", 3)),
		column("m", mapOf(`"string"`, structOf(column("a", `"integer"`, physical("z", 6)))), physical("m", 5)),
	}
	const unmapped = "a=a late=NULL l.element.y=l.element.y m.key=m.key m.value.a=m.value.a"
	const byName = "a=X late=NULL l.element.y=l.element.a m.key=m.key m.value.a=m.value.z"
	const version2 = `{"protocol":{"minReaderVersion":2}}`

	l := newLog(t)
	l.query("f", rows, ids)
	for _, c := range []struct{ protocol, mode, want string }{
		{version2, "none", unmapped},
		{plainProtocol, "name", unmapped},
		{protocolWith("deletionVectors"), "name", unmapped},
		{version2, "name", byName},
		{protocolWith("columnMapping"), "Name", byName},
	} {
		l.commit(0, c.protocol, metadataOf(mappedBy(c.mode), columns...), add("f"))
		l.forget()
		assert.Equal(t, c.protocol+c.mode, assert.Must(l.bind()), c.want)
	}

	columns[1] = column("late", `"integer"`, physical("a", 9))
	columns[2] = column("l", arrayOf(structOf(column("y", `"long"`, physical("y", 4)))), physical("other", 3))
	l.commit(0, version2, metadataOf(mappedBy("id"), columns...), add("f"))
	l.forget()
	assert.Equal(t, "by id", assert.Must(l.bind()), "a=a late=NULL l.element.y=l.element.a m.key=m.key m.value.a=m.value.a")

	l.query("f", rows)
	assert.FailsAs(t, assert.ErrOf(l.bind()), fault.ErrInvalid, "no field ids")
}

func TestPartitionValuesComeFromTheLog(t *testing.T) {
	l := newLog(t)
	l.query("f", "SELECT 1 AS id, 'in the file' AS stored")
	fields := mappedBy("name")
	fields["partitionColumns"] = []string{"p"}
	commit := func(values string) {
		columns := []string{column("id", `"long"`, physical("id", 1)), column("p", `"long"`, physical("stored", 2))}
		l.commit(0, protocolWith("columnMapping"), metadataOf(fields, columns...), add("f", `"partitionValues":`+values))
		l.forget()
	}

	for values, want := range map[string]string{`{"stored":"7"}`: "7", `{"STORED":"7"}`: "7", `{"stored":""}`: "NULL", `{"stored":null}`: "NULL", `{}`: "NULL"} {
		commit(values)
		assert.Equal(t, values, assert.Must(l.bind()), "id=id p="+want)
	}

	commit(`{"stored":"7.5"}`)
	assert.FailsAs(t, assert.ErrOf(l.bind()), fault.ErrInvalid, `column p: "7.5" does not fit`)
	commit(`{"p":"7"}`)
	assert.FailsAs(t, l.newestPieces()[0].Problem, fault.ErrInvalid, "no value for the partition column stored")
}

var partitionCases = []struct{ deltaType, text, want string }{
	{"string", `a\b %20`, `a\b %20`},
	{"string", "null", "null"},
	{"binary", "\x01\\x41é", `\x01\x5Cx41\xC3\xA9`},
	{"boolean", "true", "true"},
	{"float", "1.0E10", "10000000000.0"},
	{"float", "3.3554448E7", "33554448.0"},
	{"double", "4.9E-324", "5e-324"},
	{"double", "-Infinity", "-inf"},
	{"double", "NaN", "nan"},
	{"decimal(20,18)", "0E-18", "0.000000000000000000"},
	{"decimal(5,2)", "-1.5", "-1.50"},
	{"date", "0001-01-01", "0001-01-01"},
	{"timestamp", "1969-12-31 23:59:59.5", "1969-12-31 23:59:59.5+00"},
	{"timestamp", "1970-01-01T00:00:00.123456Z", "1970-01-01 00:00:00.123456+00"},
	{"timestamp_ntz", "2026-01-05", "2026-01-05 00:00:00"},
}

func TestPartitionValuesOfEachType(t *testing.T) {
	for _, c := range partitionCases {
		of := assert.Must(parsePrimitive(c.deltaType))
		text, err := partitionValue(of, c.text)
		assert.NoError(t, err)
		assert.Equal(t, c.text, assert.Must(scalar.ParseValue(of, *text)), assert.Must(scalar.ParseValue(of, c.want)))
	}
}
