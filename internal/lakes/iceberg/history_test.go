package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

// line commits, and spells each version as its id and its label.
func (b *table) line() string {
	var spelled []string
	for _, v := range allVersions(b.t.Context(), b.look()) {
		spelled = append(spelled, fmt.Sprintf("%d:%s", v.ID, v.Label))
	}
	return strings.Join(spelled, " ")
}

func TestTheMainLineIsTheLogOfSnapshots(t *testing.T) {
	b := newTable(t)
	b.json["current-snapshot-id"] = -1
	assert.Equal(t, "an empty table", b.line(), "500001:")
	b.advance()
	b.advance()
	b.snapshot()
	b.makeCurrent(1, 4000)
	assert.Equal(t, "after a rollback", b.line(), "1000000:1 2000000:2 4000000:1")

	b.makeCurrent(3, 2000)
	assert.Equal(t, "after a clock went back", b.line(), "1000000:1 2000000:3")
	b.json["snapshots"] = b.json["snapshots"].([]any)[1:]
	assert.Equal(t, "after an expiry", b.line(), "2000000:3")
	delete(b.json, "snapshot-log")
	assert.Equal(t, "with no log", b.line(), "2000000:2 3000000:3")

	b.json["snapshots"].([]any)[0].(object)["parent-snapshot-id"] = 3
	assert.Equal(t, "with parents in a loop", b.line(), "2000000:2 3000000:3")
}

func TestWhatChangesAfterTheLastSnapshotIsAVersionOfItsOwn(t *testing.T) {
	b := newTable(t)
	data := b.manifest(0, dataFile("a"))
	b.advance(data)
	b.evolve(column(1, "renamed", "long"))
	assert.Equal(t, "a new schema", b.line(), "1000000:1 1000001:")
	tail := b.look().Summary().Versions[0]

	b.advance(data)
	b.push("metadata-log", object{"timestamp-ms": 1000})
	b.json["last-updated-ms"] = 2003
	assert.Equal(t, "the next snapshot", b.line(), "1000000:1 2000000:2")

	s := b.look()
	assert.Equal(t, "the former tail", assert.Must(s.Describe(t.Context(), []int64{tail.ID}))[0], tail)
	pieces := assert.Must(b.tryPieces(s, append(lakes.Versions{tail}, s.Summary().Versions...)))
	assert.Equal(t, "the file's life", pieces[0].Life, lakes.Life{Begin: tail.ID, End: lakes.Open})

	b.push("metadata-log", object{"timestamp-ms": 2003})
	b.json["last-updated-ms"] = 2500
	b.json["default-spec-id"] = 1
	assert.Equal(t, "a new spec", b.line(), "1000000:1 2000000:2 2500001:")
	b.json["current-snapshot-id"] = nil
	assert.Equal(t, "with no current snapshot", b.history(), []string{"a", "a", ""})
}

func TestSnapshotsTagsAndBranchesAreFoundByName(t *testing.T) {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a")))
	b.snapshot(b.manifest(0, dataFile("aside")))
	b.snapshot()["snapshot-id"] = uint64(1 << 63)
	b.json["refs"] = object{"audit": object{"snapshot-id": 2}, "1": object{"snapshot-id": 2}, "lost": object{"snapshot-id": 9}}
	s := b.look()

	assert.Equal(t, "the labels", assert.Must(s.Labels(t.Context(), lakes.OnlyTable)), []lakes.Label{
		{Name: "1"}, {Name: "2"}, {Name: "9223372036854775808"}, {Name: "audit", IsAlias: true}, {Name: "main", IsAlias: true},
	})
	find := func(label string) lakes.Version { return assert.Must(s.Find(t.Context(), lakes.OnlyTable, label)) }
	assert.Equal(t, "a number", find("1"), s.Summary().Versions[0])
	assert.Equal(t, "the main branch", find("main"), find("1"))
	assert.Equal(t, "another branch", find("audit"), find("2"))
	assert.Equal(t, "it is aside", find("2").Aside, true)
	assert.Equal(t, "its file", b.spell(assert.Must(b.tryPieces(s, lakes.Versions{find("2")}))[0]), "aside")

	for _, label := range []string{"lost", "01", "", "3"} {
		assert.FailsAs(t, assert.ErrOf(s.Find(t.Context(), lakes.OnlyTable, label)), fault.ErrNotFound, "no snapshot, tag or branch")
	}
	assert.FailsAs(t, assert.ErrOf(s.Describe(t.Context(), []int64{2000000})), fault.ErrNotFound, "no version 2000000")
}

func TestChangesComeFromTheSummaryExceptForARollback(t *testing.T) {
	b := newTable(t)
	b.advance()["summary"] = object{"operation": "append", "added-records": "5", "added-data-files": 2}
	b.advance()["summary"] = object{"operation": "replace", "added-records": "5", "added-data-files": "1", "deleted-data-files": "2"}
	b.advance()["summary"] = object{"operation": "delete", "added-position-deletes": "3", "removed-position-deletes": "1"}
	b.makeCurrent(2, 4000)

	var spelled []string
	for _, v := range allVersions(t.Context(), b.look()) {
		spelled = append(spelled, fmt.Sprint(v.Changes, v.KeepsRows))
	}
	assert.Equal(t, "the changes", spelled, []string{
		"[{0 append 5 0 2 0}] false", "[{0 replace 0 0 1 2}] true", "[{0 delete 0 2 0 0}] false", "[{0 rollback 0 0 0 0}] false",
	})
}

func TestAStampChangesOnlyWithWhatDecidesRows(t *testing.T) {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a")))
	first := b.look().Summary().Versions
	signature := b.head(b.look())[0].Signature
	isSame := func() bool {
		pieces, err := b.tryPieces(b.look(), first)
		return err == nil && pieces[0].Signature == signature
	}
	mapNames := func(text string) { b.json["properties"] = object{"schema.name-mapping.default": text} }

	b.evolve(column(1, "key", "long"), column(2, "part", "string"), column(3, "more", "int"))
	b.json["default-spec-id"] = 1
	mapNames(`[{"field-id": 1, "names": ["id", "key"]}, {"field-id": 2, "names": ["part"]}, {"field-id": 3, "names": ["more"]}]`)
	assert.Equal(t, "after the table has evolved", isSame(), true)

	mapNames(`[{"field-id": 1, "names": ["id", "other"]}, {"field-id": 2, "names": ["part"]}]`)
	assert.Equal(t, "with another name", isSame(), false)
	assert.Equal(t, "a new signature", b.head(b.look())[0].Signature != signature, true)
	mapNames(`[{"field-id": 1, "names": ["id"]}]`)
	assert.Equal(t, "with a column left out", isSame(), false)
	mapNames("")
	b.json["table-uuid"] = "two"
	b.json["last-updated-ms"] = 9000
	assert.Equal(t, "in another table", isSame(), false)
}

func TestSomeTablesCanBeLookedAtButNotOpened(t *testing.T) {
	for words, change := range map[string]func(*table){
		"format version 4":   func(b *table) { b.json["format-version"] = 4 },
		"encryption, which":  func(b *table) { b.json["encryption-keys"] = []object{{"key-id": "k"}} },
		"Iceberg's encrypti": func(b *table) { b.json["properties"] = object{"encryption.key-id": "k"} },
		"uses Iceberg's":     func(b *table) { b.advance()["key-id"] = "k" },
		"no manifest list":   func(b *table) { delete(b.advance(), "manifest-list") },
		"partition spec, 7":  func(b *table) { b.advance(b.manifest(7)) },
		"twice":              func(b *table) { one := b.manifest(0); b.advance(one, one) },
	} {
		b := newTable(t)
		change(b)
		b.look()
		assert.FailsAs(t, b.failure(), fault.ErrInvalid, words)
	}
}

func TestDamagedMetadataIsRefused(t *testing.T) {
	for words, change := range map[string]object{
		"no format-version":           {"format-version": nil},
		"no location":                 {"location": ""},
		"format version 9":            {"format-version": 9, "schemas": 1},
		"out of range":                {"last-updated-ms": int64(1) << 62},
		"its current schema, 5":       {"current-schema-id": 5},
		"lacks a schema":              {"schemas": []any{nil}},
		"default partition spec, 5":   {"default-spec-id": 5},
		"its current snapshot, 5":     {"current-snapshot-id": 5},
		"not a whole number":          {"current-snapshot-id": "1"},
		"its main branch is at 5":     {"refs": object{"main": object{"snapshot-id": 5}}},
		"no id of its own":            {"snapshots": []any{nil}},
		"budget of memory":            {"snapshots": make([]struct{}, 5000)},
		"does not fit in the budget ": {"padding": strings.Repeat("x", 1<<20)},
	} {
		b := newTable(t)
		b.advance()
		for key, value := range change {
			b.json[key] = value
		}
		assert.FailsAs(t, assert.ErrOf(parseMetadata("f", gzipped(b.text()), 1<<20)), fault.ErrInvalid, words)
	}
}
