package ducklake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
)

// history is a lake's snapshots, with all that a lakes.Version says of each.
type history struct {
	versions lakes.Versions
	// unexplained has the snapshots whose record of changes is missing, or has a word that is not known here.
	unexplained map[int64]bool
}

// followsGap reports whether the snapshot before the one at a position has expired.
func (h *history) followsGap(position int) bool {
	return position == 0 || h.versions[position-1].ID != h.versions[position].ID-1
}

func labelOf(snapshot int64) string { return strconv.FormatInt(snapshot, 10) }

// historyReader fills a history.
type historyReader struct {
	reader
	*history
	// created has the id of the table that took a name at a snapshot.
	created map[naming]int64
	// lastFlush has, by table, the last snapshot that moved its inlined rows or deletes to files.
	lastFlush map[int64]int64
}

type naming struct {
	snapshot int64
	name     names.Table
}

func readHistory(ctx context.Context, c *contents) (h *history, err error) {
	created := map[naming]int64{}
	for id, t := range c.tables {
		for _, row := range t.names {
			created[naming{snapshot: row.Begin, name: c.fullName(row.schema, row.name)}] = id
		}
	}

	err = c.catalog.with(ctx, func(session *engine.Session) error {
		h = &history{versions: slices.Clone(c.snapshots), unexplained: map[int64]bool{}}
		r := &historyReader{
			reader:    reader{metadata: c.metadata, ctx: ctx, session: session, catalog: c.catalog},
			history:   h,
			created:   created,
			lastFlush: map[int64]int64{},
		}
		if err := r.readRecords(); err != nil {
			return err
		}
		return r.readCounts()
	})
	if err != nil {
		return nil, err
	}
	return h, nil
}

func (r *historyReader) readRecords() error {
	var id int64
	var counters, changes string
	query := `SELECT snapshot_id, concat_ws(' ', schema_version, next_catalog_id, next_file_id), coalesce(changes_made, '')
		FROM @snapshot LEFT JOIN @snapshot_changes USING (snapshot_id)`
	return r.each(query, []any{&id, &counters, &changes}, func() {
		version := &r.versions[r.versions.Position(id)]
		version.Label = labelOf(id)
		facts := fmt.Appendln(nil, r.identityAt(id), id, version.Micros, counters, changes)
		version.Stamp = fmt.Sprintf("%.16x", sha256.Sum256(facts))
		r.explain(version, changes)
	})
}

// identityAt returns the UUID of a snapshot's oldest schema. The catalog keeps that for as long as it keeps the snapshot.
func (m *metadata) identityAt(snapshot int64) string {
	for _, row := range m.schemas {
		if row.Has(snapshot) {
			return row.uuid
		}
	}
	return ""
}

// These are the words of a snapshot's record of changes. All of the first three kinds are followed by a table's id.
var (
	flushWords = []string{"inline_flush", "flushed_inlined"}
	moveWords  = append([]string{"compacted_table", "merge_adjacent", "rewrite_delete"}, flushWords...)
	tableWords = append([]string{"inserted_into_table", "deleted_from_table", "inlined_insert", "inlined_delete", "altered_table", "dropped_table"}, moveWords...)
	otherWords = []string{
		"created_schema", "dropped_schema", "created_view", "altered_view", "dropped_view",
		"created_scalar_macro", "dropped_scalar_macro", "created_table_macro", "dropped_table_macro",
	}
)

// explain takes in a record such as created_table:"main"."t",inserted_into_table:1.
func (r *historyReader) explain(version *lakes.Version, record string) {
	version.KeepsRows = true
	for _, entry := range splitChanges(record) {
		word, subject, _ := strings.Cut(entry, ":")
		word = strings.ToLower(word)
		if slices.Contains(otherWords, word) {
			version.KeepsRows = false
			continue
		}

		table, isKnown := r.tableOf(version.ID, word, subject)
		version.KeepsRows = version.KeepsRows && isKnown && slices.Contains(moveWords, word)
		if !isKnown {
			r.unexplained[version.ID] = true
			continue
		}

		change := changeOf(version, table)
		change.Operation = strings.TrimPrefix(change.Operation+","+word, ",")
		if slices.Contains(flushWords, word) {
			r.lastFlush[table] = max(r.lastFlush[table], version.ID)
		}
	}
}

// splitChanges splits at the commas that are not in quotes. An empty record has one empty entry.
func splitChanges(record string) (entries []string) {
	start := 0
	inQuotes := false
	for i, c := range record {
		if c == '"' {
			inQuotes = !inQuotes
		}
		if c == ',' && !inQuotes {
			entries = append(entries, record[start:i])
			start = i + 1
		}
	}
	return append(entries, record[start:])
}

// tableOf returns the table that an entry is about. A rename too is recorded as created_table.
func (r *historyReader) tableOf(snapshot int64, word, subject string) (table int64, isKnown bool) {
	if word != "created_table" {
		table, err := strconv.ParseInt(subject, 10, 64)
		return table, err == nil && table >= 0 && slices.Contains(tableWords, word)
	}

	parts, err := names.Split(subject, '.')
	if err != nil || len(parts) != 2 {
		return 0, false
	}
	table, isKnown = r.created[naming{snapshot: snapshot, name: names.Table{Schema: parts[0], Name: parts[1]}}]
	return table, isKnown
}

// changeOf returns a version's change to a table, which it adds if need be.
func changeOf(version *lakes.Version, table int64) *lakes.Change {
	at, exists := slices.BinarySearchFunc(version.Changes, table, func(c lakes.Change, table int64) int { return cmp.Compare(c.Table, table) })
	if !exists {
		version.Changes = slices.Insert(version.Changes, at, lakes.Change{Table: table})
	}
	return &version.Changes[at]
}
