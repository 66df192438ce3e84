package iceberg

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAFileKeepsItsPieceWhenManifestsAreMerged(t *testing.T) {
	b := newTable(t)
	first := b.manifest(0, dataFile("z"), dataFile("y"))
	b.advance(first)
	b.advance(first, b.manifest(0, dataFile("x")))
	gone := dataFile("y").since(1)
	gone.status = deleted
	b.advance(b.manifest(0, dataFile("x").since(2), dataFile("z").since(1), gone))
	b.advance()
	b.makeCurrent(1, 5000)

	assert.Equal(t, "the versions", b.history(), []string{"y z", "y z x", "z x", "", "y z"})
	s := b.look()
	assert.Equal(t, "the pieces", len(assert.Must(b.tryPieces(s, allVersions(t.Context(), s)))), 5)
}

func TestPositionDeletesApplyToDataThatIsNoNewer(t *testing.T) {
	b := newTable(t)
	data := b.manifest(1, dataFile("a").in("x"), dataFile("b").in("x"), dataFile("other").in("y"))
	atOnce := b.manifest(1, b.positionFile("p1", "('a', 0), ('later', 0), ('other', 0)").in("x"))
	b.advance(data, atOnce)
	later := b.manifest(1, dataFile("later").in("x"))
	overlapping := b.manifest(1, b.positionFile("p2", "('a', 0), ('a', 3), ('b', 1)").in("x"))
	b.advance(data, atOnce, later, overlapping)
	b.advance(data, atOnce, later)

	assert.Equal(t, "the versions", b.history(), []string{"a-0 b other", "a-0-3 b-1 other later", "a-0 b other later"})
}

func TestAVectorTakesThePlaceOfPositionDeletes(t *testing.T) {
	b := newTable(t)
	data := b.manifest(0, dataFile("a"), dataFile("b"), dataFile("c"))
	positions := b.manifest(0, b.positionFile("p", "('a', 0), ('b', 0)"))
	b.advance(data, positions)
	b.advance(data, positions, b.manifest(0, b.puffinFile("v", map[string][]uint64{"a": {1, 2}, "c": {9}})...))

	assert.Equal(t, "the versions", b.history(), []string{"a-0 b-0 c", "a-1-2 b-0 c-9"})
}

func TestEqualityDeletesApplyToOlderDataInTheirPartitionOrEverywhere(t *testing.T) {
	b := newTable(t)
	b.push("partition-specs", specOf(2, "void"))
	manifests := []object{b.manifest(1, dataFile("x").in("x"), dataFile("y").in("y"), dataFile("z").in(nil)), b.manifest(0, dataFile("bare"))}
	b.advance(manifests...)
	manifests = append(manifests, b.manifest(1, dataFile("x2").in("x")), b.manifest(1, equalityFile("ex", 1).in("x"), equalityFile("ez", 1).in(nil)))
	b.advance(manifests...)
	b.advance(append(manifests, b.manifest(0, equalityFile("all", 1)))...)
	b.advance(append(manifests, b.manifest(2, equalityFile("void", 1)))...)

	assert.Equal(t, "the versions", b.history(), []string{
		"bare x y z",
		"bare x-ex y z-ez x2",
		"bare-all x-ex-all y-all z-ez-all x2-all",
		"bare-void x-ex-void y-void z-ez-void x2-void",
	})
}

func TestAPartitionIsTheSameHoweverAWriterTypesIt(t *testing.T) {
	const decimal = `{"type": "fixed", "name": "d", "size": %d, "logicalType": "decimal", "precision": %d, "scale": 2}`
	for _, c := range []struct {
		transform, oldType, newType string
		oldValue, newValue          any
	}{
		{"identity", `"int"`, `"long"`, 7, 7},
		{"identity", `"float"`, `"double"`, 1.5, 1.5},
		{"identity", fmt.Sprintf(decimal, 2, 4), fmt.Sprintf(decimal, 5, 10), "-1.50", "-1.50"},
		{"day", `"int"`, `{"type": "int", "logicalType": "date"}`, -3, -3},
	} {
		b := newTable(t)
		b.push("partition-specs", specOf(2, c.transform))
		data := b.manifestOfType(2, c.oldType, dataFile("a").in(c.oldValue))
		b.advance(data)
		b.advance(data, b.manifestOfType(2, c.newType, equalityFile("e", 1).in(c.newValue)))
		assert.Equal(t, c.newType, b.history(), []string{"a", "a-e"})
	}
}

func TestKeysMayBeDroppedColumnsAndFieldsOfStructs(t *testing.T) {
	b := newTable(t)
	point := object{"type": "struct", "fields": []object{column(4, "x", "int"), column(5, "y", "int"), column(6, "z", "int")}}
	b.evolve(column(7, "id", "string"), column(3, "point", point))
	data := b.manifest(0, dataFile("a"))
	b.advance(data)
	b.advance(data, b.manifest(0, equalityFile("e", 6, 1, 4)))

	deletes := assert.Must(b.head(b.look())[0].Deleted(t.Context(), b))
	var spelled []string
	for path := range schema.All(deletes.Keys[0].Columns) {
		spelled = append(spelled, fmt.Sprint(len(path), " ", path.Column().Id, " ", path.Column().Kind))
	}
	assert.Equal(t, "the keys", spelled, []string{"1 1 KIND_INT64", "1 3 KIND_STRUCT", "2 4 KIND_INT32", "2 6 KIND_INT32"})
}

func TestEachDeleteFileIsReadOnceAndFollowingReadsOnlyWhatIsNew(t *testing.T) {
	b := newTable(t)
	data := b.manifest(0, dataFile("a"), dataFile("b"), dataFile("c"), dataFile("d"))
	deletes := b.manifest(0, append(b.puffinFile("v", map[string][]uint64{"c": {1}, "d": {2}}), b.positionFile("p", "('a', 0), ('b', 0)"))...)
	b.advance(data, deletes)
	readAll := func(s lakes.State) func() {
		return func() {
			for _, p := range assert.Must(b.tryPieces(s, allVersions(t.Context(), s))) {
				b.spell(p)
			}
		}
	}

	assert.Equal(t, "a list, two manifests and the vectors", b.requests(readAll(b.look())), 4)
	b.advance(data, deletes, b.manifest(0, dataFile("e")))
	assert.Equal(t, "a list and a manifest", b.requests(readAll(b.look())), 2)
	assert.Equal(t, "copies of the position deletes", b.copies.Load(), 1)
}

func TestALongHistoryHasAPieceOnlyForEachChange(t *testing.T) {
	const files, versions = 2000, 150
	b := newTable(t)
	var entries []listed
	for i := range files {
		entries = append(entries, dataFile(fmt.Sprint(i)).in(fmt.Sprint(i)))
	}
	manifests := []object{b.manifest(1, entries...)}
	b.advance(manifests...)
	for i := range versions {
		manifests = append(manifests, b.manifest(1, equalityFile(fmt.Sprint("e", i), 1).in(fmt.Sprint(i))))
		b.advance(manifests...)
	}

	s := b.look()
	requests := b.requests(func() {
		assert.Equal(t, "pieces", len(assert.Must(b.tryPieces(s, allVersions(t.Context(), s)))), files+versions)
	})
	assert.Equal(t, "requests", requests, 2*(versions+1))
}

func TestSignaturesStayWhenATableMoves(t *testing.T) {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a"), dataFile("b").with("file_path", "s3a://elsewhere/t//data/b")))
	before := b.look()
	pieces := b.head(before)

	moved := b.dir + "-moved"
	assert.NoError(t, os.Rename(b.dir, moved))
	b.dir = moved
	after := assert.Must(b.newLake("").Look(t.Context()))

	assert.Equal(t, "the version", after.Summary().Versions, before.Summary().Versions)
	for i, p := range b.head(after) {
		assert.Equal(t, "a signature", p.Signature, pieces[i].Signature)
		assert.Equal(t, "a folder", filepath.Dir(p.File.Location.String()), moved+"/data")
	}
}

func TestOtherPlacesMustBeAllowed(t *testing.T) {
	b := newTable(t)
	outside := t.TempDir()
	b.advance(b.manifest(0, dataFile("").with("file_path", "file://"+outside+"/a")))
	assert.FailsAs(t, b.failure(), fault.ErrInvalid, "‹allow_data› "+outside)

	assert.NoError(t, b.access.Places.AllowAll(t.Context(), []string{outside}))
	assert.Equal(t, "the file", b.head(b.look())[0].File.Location.String(), outside+"/a")
}

func TestWhatCannotBeShownIsRefusedByName(t *testing.T) {
	for words, entry := range map[string]listed{
		"data/f is ORC":                dataFile("f").with("file_format", "orc"),
		"data/f is AVRO":               equalityFile("f", 1).with("file_format", "avro"),
		"data/f is PUFFIN":             dataFile("f").with("file_format", "puffin"),
		"encryption":                   dataFile("f").with("key_metadata", []byte{1}),
		"data/a more than once":        dataFile("a"),
		"has column 9":                 equalityFile("f", 9),
		"have no columns":              dataFile("f").with("content", 2),
		"unknown kind of content":      dataFile("f").with("content", 3),
		"has no sequence number":       {status: existing, fields: dataFile("f").fields},
		"unknown status":               {status: 3, fields: dataFile("f").fields},
		"lacks its data file":          dataFile("f").with("content", 1).with("file_format", "puffin"),
		"not a plain path":             dataFile("../../f"),
		"outside the Iceberg table's":  dataFile("").with("file_path", "hdfs://host/f"),
		"‹allow_data› s3://elsewhere/": dataFile("").with("file_path", writtenAt+"2/f"),
	} {
		t.Run(words, func(t *testing.T) {
			b := newTable(t)
			b.advance(b.manifest(0, dataFile("a"), entry))
			assert.FailsAs(t, b.failure(), fault.ErrInvalid, words)
		})
	}
}

func TestAProblemEndsWithItsFile(t *testing.T) {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a").with("file_format", "ORC")))
	b.advance(b.manifest(0, dataFile("b")))
	b.advance(b.manifest(0, dataFile("b").since(2), dataFile("b")))
	b.advance(b.manifest(0, dataFile("b").since(2)))

	assert.Equal(t, "the versions", b.history(), []string{"problem", "b", "problem problem", "b"})
}

func TestDamagedAndMissingFilesAreNamed(t *testing.T) {
	one := len(manifestBytes(`"string"`, dataFile("a")))
	for _, c := range []struct {
		key, words string
		damage     func([]byte) []byte
	}{
		{"metadata/m1.avro", "cut short", func(data []byte) []byte { return data[:one] }},
		{"metadata/m1.avro", "unexpected EOF", func(data []byte) []byte { return data[:len(data)-1] }},
		{"metadata/m1.avro", "lacks the field status", func([]byte) []byte { return avroBytes(listSchema, nil) }},
		{"metadata/snap-3.avro", "it is empty", func([]byte) []byte { return avroBytes(listSchema, nil) }},
		{"metadata/snap-3.avro", "cannot be read", func([]byte) []byte { return nil }},
		{"data/p", "cannot be read", func(data []byte) []byte { return data[:len(data)/2] }},
		{"data/v", "checksum", func(data []byte) []byte { return append(data[:len(data)-1], ^data[len(data)-1]) }},
		{"data/v", "cut short", func(data []byte) []byte { return data[:2] }},
	} {
		b := newTable(t)
		data := b.manifest(0, dataFile("a"), dataFile("b"))
		deletes := b.manifest(0, append(b.puffinFile("v", map[string][]uint64{"a": {1}}), b.positionFile("p", "('b', 0)"))...)
		b.advance(data, deletes)["summary"] = object{"total-data-files": "2"}

		b.write(c.key, c.damage(assert.Must(os.ReadFile(filepath.Join(b.dir, c.key)))))
		err := b.failure()
		assert.FailsAs(t, err, fault.ErrInvalid, c.words)
		assert.Fails(t, err, c.key)

		if strings.HasPrefix(c.key, metadataFolder) {
			b.remove(c.key)
			assert.FailsAs(t, b.failure(), fault.ErrNotFound, c.key)
		}
	}
}

func TestTheBudgetBoundsFilesAndPositions(t *testing.T) {
	b := newTable(t)
	b.access.Memory = 64 << 10
	var entries []listed
	for i := range 40 {
		entries = append(entries, dataFile(fmt.Sprint(i)))
	}
	b.advance(b.manifest(0, entries[:20]...), b.manifest(0, entries[20:]...))
	assert.FailsAs(t, b.failure(), fault.ErrInvalid, "more than 32 files")

	vector := b.puffinFile("v", map[string][]uint64{"0": {1}})[0].with("record_count", 1<<40)
	b.advance(b.manifest(0, entries[0], vector))
	assert.FailsAs(t, b.failure(), fault.ErrInvalid, "raise ‹memory›")
}

func TestTheOldestSnapshotsListTheirManifestsThemselves(t *testing.T) {
	b := newTable(t)
	b.json = object{
		"format-version": 1, "location": writtenAt, "last-updated-ms": 1000, "current-snapshot-id": 1,
		"schema":         object{"fields": []object{column(2, "part", "string")}},
		"partition-spec": []object{{"source-id": 2, "name": "part", "transform": "identity"}},
		"snapshots":      []object{{"snapshot-id": 1, "timestamp-ms": 1000, "manifests": []any{b.manifest(0, dataFile("a").in("x"))["manifest_path"]}}},
	}
	assert.Equal(t, "the versions", b.history(), []string{"a"})
}
