package main

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/test/rig"
)

// sourceRequests counts the requests to mount a source and read one small table, as the source grows.
func sourceRequests(b *bench) {
	b.startStore()
	content := rig.NewDuck(b.T).ParquetOf("SELECT 1::BIGINT AS n")

	b.writeDelta("short/t", 10, content)
	b.writeDelta("long/t", 10_000, content)
	for tables, warehouse := range map[int]string{10: "few", 1000: "many"} {
		for i := range tables {
			b.writeDelta(fmt.Sprintf("%s/t%d", warehouse, i), 1, content)
		}
	}
	b.upload(b.Path("tables"), "tables")

	short, long := b.requestsToRead("short/t", "t"), b.requestsToRead("long/t", "t")
	atMost(fmt.Sprintf("requests with 10,000 versions (%d), over those with 10 (%d)", long, short), float64(long)/float64(short), 2)
	few, many := b.requestsToRead("few", "t7"), b.requestsToRead("many", "t7")
	atMost(fmt.Sprintf("requests with 1,000 tables (%d), over those with 10 (%d)", many, few), float64(many)/float64(few), 2)
}

// writeDelta writes a table whose every version has one file in place of the last. As in Spark's, there is a checkpoint
// at the last multiple of ten. The files of the old versions are left out, as after a vacuum.
func (b *bench) writeDelta(path string, versions int, content []byte) {
	const schema = `{"type":"struct","fields":[{"name":"n","type":"long","nullable":true,"metadata":{}}]}`
	table := "tables/" + path
	for version := range versions {
		actions := []string{
			fmt.Sprintf(`{"add":{"path":"%d.parquet","partitionValues":{},"size":%d,"modificationTime":0,"dataChange":true}}`, version, len(content)),
			fmt.Sprintf(`{"remove":{"path":"%d.parquet","dataChange":true}}`, version-1),
		}
		if version == 0 {
			actions[1] = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n" +
				fmt.Sprintf(`{"metaData":{"id":%q,"format":{"provider":"parquet","options":{}},"schemaString":%q,"partitionColumns":[],"configuration":{}}}`, path, schema)
		}
		b.Write(fmt.Sprintf("%s/_delta_log/%020d.json", table, version), strings.Join(actions, "\n")+"\n")

		if version > 0 && version == (versions-1)/10*10 {
			b.python(deltaLake, "checkpoint", b.direct.Endpoint, b.Path(table))
		}
	}
	b.Write(fmt.Sprintf("%s/%d.parquet", table, versions-1), string(content))
}

// requestsToRead keeps the mount from polling meanwhile, since that counts time and not work.
func (b *bench) requestsToRead(source, table string) int {
	b.takeRequests()
	mount, stop := b.coldMount(b.slow.URL("tables/"+source), "--max-staleness", "1m")
	defer stop()

	w := &work{tables: map[string]string{"t": table}, sql: "SELECT n FROM t;", answer: "n\n1\n"}
	b.through("", mount, w).run()
	return len(b.takeRequests())
}
