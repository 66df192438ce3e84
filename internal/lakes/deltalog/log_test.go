package deltalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/test/assert"
)

func logOf(table *description.Table, files int) *Log {
	return assert.Must(New(table, stateOf(files, func(number int) description.File { return numbered(table, number) })))
}

func TestASmallTableHasOneCheckpoint(t *testing.T) {
	table := tableOf("id INT NOT NULL")
	table.Comment = "one a sale"
	table.Columns[0].Comment = "the key"
	log := logOf(table, 1)
	assert.Equal(t, "the names", log.PartName(0)+" "+log.CommitName(), "00000000000000000007.checkpoint.parquet 00000000000000000007.json")

	duck := checkpoint(t, log)
	action := func(name string) string {
		return duck.Text("SELECT to_json(%q)::VARCHAR FROM actions WHERE %[1]q IS NOT NULL", name)
	}
	assert.Equal(t, "the protocol", action("protocol"), `{"minReaderVersion":1,"minWriterVersion":2,"readerFeatures":null,"writerFeatures":null}`)
	assert.Equal(t, "the metadata", action("metaData"), `{"id":"`+log.id()+`","name":"t","description":"one a sale",`+
		`"format":{"provider":"parquet","options":{}},"schemaString":"{\"type\":\"struct\",\"fields\":`+
		`[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{\"comment\":\"the key\"}}]}",`+
		`"partitionColumns":[],"createdTime":1234,"configuration":{"delta.dataSkippingStatsColumns":"`+"`id`"+`"}}`)
	assert.Equal(t, "the file", action("add"), `{"path":"data/0.parquet","partitionValues":{},"size":100,"modificationTime":1234,"dataChange":false,`+
		`"stats":"{\"numRecords\":2,\"minValues\":{\"id\":0},\"maxValues\":{\"id\":0},\"nullCount\":{\"id\":0},\"tightBounds\":false}"}`)
}

func TestThePartsHaveEachFileOnce(t *testing.T) {
	log := logOf(tableOf("id INT"), 8001)
	assert.Equal(t, "the last name", log.PartName(log.Parts()-1), "00000000000000000007.checkpoint.0000000003.0000000003.parquet")

	counts := checkpoint(t, log).Text(`SELECT count(protocol), count(metaData), count("add"), count(DISTINCT "add".path) FROM actions`)
	assert.Equal(t, "the actions", counts, "1,1,8001,8001")
}

func TestAPartOfAHugeTableDescribesFewFiles(t *testing.T) {
	for columns, most := range map[int]int{10: 2000, 2000: 20} {
		var definitions []string
		for i := range columns {
			definitions = append(definitions, fmt.Sprintf("c%d INT", i))
		}
		table := tableOf(strings.Join(definitions, ", "))

		described := 0
		log := assert.Must(New(table, stateOf(1_000_000, func(number int) description.File {
			described++
			return numbered(table, number)
		})))
		assert.Must(log.Part(t.Context(), log.Parts()/2))
		if described > most {
			t.Errorf("with %d columns, a part described %d files", columns, described)
		}
	}
}

func TestAPartFailsIfItsFilesCannotBeDescribed(t *testing.T) {
	describe := func(context.Context, int, int) ([]description.File, error) {
		return nil, errors.New("the store is down")
	}
	log := assert.Must(New(tableOf("id INT"), State{Files: 1, Describe: describe}))
	assert.Fails(t, assert.ErrOf(log.Part(t.Context(), 0)), "the store is down")
}

func TestOnlyATimestampWithoutAZoneNeedsAFeature(t *testing.T) {
	for columns, want := range map[string]string{
		"t TIMESTAMPTZ":              "[1 2 <nil> <nil>]",
		"s STRUCT(t TIMESTAMP_MS[])": "[3 7 [timestampNtz] [timestampNtz]]",
	} {
		assert.Equal(t, columns, fmt.Sprint(assert.Must(New(tableOf(columns), State{})).protocol()), want)
	}
}

func TestATypeThatDeltaLacksIsRefusedByName(t *testing.T) {
	for columns, want := range map[string]string{
		"id INT, x TIME":           "column x has the type TIME,",
		"x TIME_NS":                "column x has the type TIME_NS,",
		"x TIMETZ":                 "column x has the type TIME WITH TIME ZONE,",
		"s STRUCT(x TIMESTAMP_NS)": "column s.x has the type TIMESTAMP_NS,",
		"m MAP(INT, INTERVAL)":     "column m.value has the type INTERVAL,",
	} {
		assert.Fails(t, assert.ErrOf(New(tableOf(columns), State{})), want)
	}
}
