package tree

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes/deltalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/snapshots"
)

// longestSegment keeps an example short enough to leave room for what is said of it.
const longestSegment = 20

// exampleLines shows each of a table's unlisted paths, as one that can be tried.
func (p tablePlace) exampleLines(table *snapshots.Table, columns *columnsTable) []string {
	column, value := columns.exampleValue()
	version, _ := table.Label()
	examples := map[string][][]string{
		rowsName: {
			{"@rows/20.txt", "the first 20 rows; also .csv and .jsonl"},
			{"@rows/1000..2000.csv", "rows 1,000 to 2,000"},
		},
		allColumnsName:  {{allColumnsName, "every column, with its range and nulls"}},
		"@partitions":   {{"@partitions/", "the same files, in Hive-style folders"}},
		pruneName:       {{"@prune/" + column + "/" + value + "/", "only the files that may match; also LOW..HIGH"}},
		"@sealed":       {{"@sealed/", "the files of partitions that are closed"}},
		versionsName:    {{"@version/" + short(version, "<v>") + "/", "the table at its own lake's version"}},
		deltalog.Folder: {{"_delta_log/", "lets Delta readers take this folder"}},
		snapshotsName:   {{"@snapshot/" + short(table.Point.Label(), "<N>") + "/", "the table at any snapshot"}},
		"@lookup":       {{"@lookup/" + column + "/" + value, "the rows that match, as JSON lines"}},
	}

	var rows [][]string
	for _, c := range p.children() {
		rows = append(rows, examples[c.name]...)
	}
	if p.isLive() {
		rows = append(rows, p.examplesAbove(table)...)
	}
	return new(display.Grid).Lines(rows)
}

// examplesAbove are those that lie under the lake's top.
func (p tablePlace) examplesAbove(table *snapshots.Table) [][]string {
	name := short(p.name.Schema, "<schema>") + "/" + short(p.name.Name, "<table>")
	examples := [][]string{{"../../@head/" + name + "/", "the table as Delta readers take it"}}
	if p.lake.IsUnion() || p.lake.HasSource() {
		return examples
	}
	changes := fmt.Sprintf("../../@changes/%d/%s/", table.Parts[0].State.Since, name)
	return append(examples, []string{changes, "the rows of a commit; also A..B"})
}

// short spells a name in a path, or gives a stand-in for one that is too long or would not be safe on a terminal.
func short(name, standIn string) string {
	segment := names.Escape(name)
	if segment == "" || display.Width(segment) > longestSegment || display.Line(segment) != segment {
		return standIn
	}
	return segment
}

// exampleValue returns a column and a value that it has, as segments of a path, or stand-ins if none will do.
func (t *columnsTable) exampleValue() (column, value string) {
	for _, row := range t.rows {
		if row.depth > 0 || schema.IsNested(row.Column) {
			continue
		}
		least := t.ranges.Of(row.leaf).Min
		if least == nil {
			continue
		}

		column = short(row.Name, "")
		value = short(scalar.Format(row.Column, least), "")
		if column != "" && value != "" {
			return column, strings.ReplaceAll(value, "..", "%2E%2E") // which would be a range
		}
	}
	return "<column>", "<value>"
}
