package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// deltaByHand writes a table named t of one commit, for what deltalake cannot write. It takes the log's path of each
// data file with the place where the file is, and pairs of a column's name and the JSON of its type.
func deltaByHand(m *rig.Machine, files map[string]string, columns ...string) string {
	var fields []string
	for i := 0; i < len(columns); i += 2 {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s}`, columns[i], columns[i+1]))
	}
	schema := assert.Must(json.Marshal(`{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`))

	commit := `{"protocol":{"minReaderVersion":3,"readerFeatures":["timestampNtz"]}}` + "\n"
	commit += fmt.Sprintf(`{"metaData":{"id":"by-hand","schemaString":%s}}`+"\n", schema)
	for uri, path := range files {
		commit += fmt.Sprintf(`{"add":{"path":%q,"size":%d,"dataChange":true}}`+"\n", uri, assert.Must(os.Stat(path)).Size())
	}
	m.Write("t/_delta_log/00000000000000000000.json", commit)
	return m.Path("t")
}

func TestTheSchemaOfADeltaTableWinsOverItsFiles(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Write("t/.keep", "")
	const noon = "'2026-01-05 12:00:00.5'"
	stored := fmt.Sprintf(`SELECT %[1]s::TIMESTAMP AS a, %[1]s::TIMESTAMP_MS AS b, %[1]s::TIMESTAMP_NS AS c, (%[1]s || 'Z')::TIMESTAMPTZ AS d,
		{'at': %[1]s::TIMESTAMP, 'gone': 1} AS e, {'gone': 1} AS f, 'é'::VARCHAR AS g, encode('é') AS h, 1 AS extra`, noon)
	file := duck.Save(m.Path("t/one.parquet"), stored)
	table := deltaByHand(m, map[string]string{"one.parquet": file},
		"a", `"timestamp"`, "b", `"timestamp"`, "c", `"timestamp"`, "d", `"timestamp_ntz"`,
		"e", `{"type":"struct","fields":[{"name":"new","type":"void"},{"name":"AT","type":"timestamp"}]}`,
		"f", `{"type":"struct","fields":[{"name":"new","type":"long"}]}`,
		"g", `"binary"`, "h", `"string"`, "nothing", `"void"`)

	want := fmt.Sprintf(`(SELECT t AS a, t AS b, t AS c, %[1]s::TIMESTAMP AS d, {'new': NULL::INTEGER, 'AT': t} AS e,
		{'new': NULL::BIGINT} AS f, encode('é') AS g, 'é' AS h, NULL::INTEGER AS nothing FROM (SELECT (%[1]s || 'Z')::TIMESTAMPTZ AS t))`, noon)
	duck.Same(m.Mount(table).Parquet("main/t/data"), want)
}

func TestOldDatesOfADeltaTableAreReadAsSparkMeantThem(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Write("t/.keep", "")
	const stored = "SELECT DATE '1582-10-14' AS day" // the day that the Julian calendar calls 4 October
	table := deltaByHand(m, map[string]string{
		"legacy.parquet": duck.Save(m.Path("t/legacy.parquet"), stored, "KV_METADATA {'org.apache.spark.version': '2.4.8'}"),
		"modern.parquet": duck.Save(m.Path("t/modern.parquet"), stored, "KV_METADATA {'org.apache.spark.version': '3.5.0'}"),
	}, "day", `"date"`)

	duck.Same(m.Mount(table).Parquet("main/t/data"), "(SELECT unnest([DATE '1582-10-04', DATE '1582-10-14']) AS day)")
}

func TestAShallowCloneNeedsItsOriginAllowed(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	origin := filepath.Dir(m.Write("the origin/.keep", ""))
	file := duck.Save(filepath.Join(origin, "one.parquet"), "SELECT 7 AS id")
	clone := deltaByHand(m, map[string]string{"file:" + strings.ReplaceAll(file, " ", "%20"): file}, "id", `"integer"`)

	m.Refused(1, "--allow-data .*the origin", "sql", clone, "FROM t")
	duck.Same(m.Mount(clone, "--allow-data", origin).Parquet("main/t/data"), "(SELECT 7 AS id)")
}

func TestADeltaVersionWhoseVectorIsGoneOrWrongFailsAlone(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	m.Write("t/.keep", "")
	file := duck.Save(m.Path("t/one.parquet"), "SELECT 7 AS id")
	table := deltaByHand(m, map[string]string{"one.parquet": file}, "id", `"integer"`)
	commit := func(version int, vector string) {
		add := fmt.Sprintf(`{"add":{"path":"one.parquet","size":%d,"deletionVector":%s}}`, assert.Must(os.Stat(file)).Size(), vector)
		m.Write(fmt.Sprintf("t/_delta_log/%020d.json", version), add)
	}

	commit(1, `{"storageType":"p","pathOrInlineDv":"`+m.Path("t/vacuumed.bin")+`","offset":1,"sizeInBytes":40,"cardinality":6}`)
	commit(2, "null")
	m.Run("import", "root", table)
	assert.Equal(t, "the imported versions", m.Mount("root").List("@snapshot"), []string{"0", "2"})

	commit(3, `{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L","sizeInBytes":40,"cardinality":6}`)
	m.Refused(1, "it deletes row 29 of a file that has 1", "sql", table, "FROM t")
	m.Refused(1, "vacuumed.bin is missing", "sql", table, "FROM t", "--snapshot", "1")
	assert.Equal(t, "a version between them", m.Run("sql", table, "FROM t", "--snapshot", "2", "--format", "csv"), "id\n7")
}
