package catalog

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestCheckFindsEachBrokenInvariant(t *testing.T) {
	without := func(key string) func(*Txn) {
		return func(txn *Txn) { txn.batch.Delete(key) }
	}
	garbled := func(key string) func(*Txn) {
		return func(txn *Txn) { txn.batch.Put(key, []byte{0xff}) }
	}
	editFile := func(edit func(*FileRecord)) func(*Txn) {
		return func(txn *Txn) {
			file := assert.Must(txn.File(ctx, 1, 2))
			edit(file)
			txn.put(fileKey(1, filePart, 2), file)
		}
	}

	for _, test := range []struct {
		what   string
		damage func(*Txn)
		// about is what the one problem concerns, and words are in its message.
		about, words string
	}{
		{what: "no snapshot", damage: without(snapshotKey(1)), about: "the root", words: "snapshot 1 has no record"},
		{what: "no time", damage: without(timeKey(20, 1)), about: "the root", words: "snapshot 1 cannot be found by its time"},
		{
			what:   "a stray name",
			damage: func(txn *Txn) { check(txn.SetName(ctx, 2, inMain("u"), &NameRecord{Name: "u", TableId: 1})) },
			about:  "the root",
			words:  "the name main.u leads to no table of that name",
		},
		{what: "no definition", damage: without(tableKey(1, definitionPart) + ascending(int64(1))), about: "t", words: "no valid definition"},
		{what: "no live entry", damage: without(fileKey(1, livePart, 2)), about: "t", words: "that goes with it is missing"},
		{what: "no ended entry", damage: without(endedKey(1, 0, 2) + ascending(int64(1))), about: "t", words: "that goes with it is missing"},
		{what: "no use", damage: without(useKey("b", Use{Table: 1, File: 2})), about: "t", words: "that goes with it is missing"},
		{what: "no object", damage: without(objectKey("b", objectPart)), about: "t", words: "its object b is condemned or has no record"},
		{what: "a condemned object", damage: func(txn *Txn) { txn.Disown("b") }, about: "t", words: "its object b is condemned"},
		{what: "no file", damage: without(fileKey(1, filePart, 2)), about: "t", words: "add up to [0 0 0], not to the [1 3 100] on record"},
		{what: "no ended file", damage: without(fileKey(1, filePart, 1)), about: "t", words: "at snapshot 1 its files, rows and bytes"},
		{what: "other rows", damage: editFile(func(f *FileRecord) { f.Rows++ }), about: "t", words: "add up to [1 4 100]"},
		{what: "a long extent", damage: editFile(func(f *FileRecord) { f.Extents[0].Offset++ }), about: "t", words: "an extent outside"},
		{what: "a garbled file", damage: garbled(fileKey(1, filePart, 2)), about: "t", words: "the record at key"},
		{what: "a garbled entry", damage: garbled(fileKey(1, livePart, 2)), about: "t", words: "the entry at key"},
		{
			what:   "a stray entry",
			damage: func(txn *Txn) { txn.batch.Put(fileKey(1, livePart, 1), Entry{}.encode(false)) },
			about:  "t",
			words:  "lists 2 files at snapshot 2, not the 1 on record",
		},
	} {
		f := newFixture(t)
		var first Entry
		f.commit(func(d *draft) {
			first = d.add(d.create(inMain("t")), OriginInserted, "a")
			d.add(1, OriginInserted, "b")
		})
		f.commit(func(d *draft) { d.end(1, true, first) })
		assert.Equal(t, "the problems before any damage", f.problems(), nil)

		f.change(test.damage)
		problems := f.problems()
		if len(problems) != 1 || !strings.HasPrefix(problems[0], test.about+": ") || !strings.Contains(problems[0], test.words) {
			t.Errorf("%s: got %q, want one problem about %s with %q", test.what, problems, test.about, test.words)
		}
	}
}
