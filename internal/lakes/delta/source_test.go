package delta

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

// eventful writes a history with most kinds of change, and a checkpoint at version 4 that has an order of its own.
func (l *handLog) eventful() {
	byDay := object{"partitionColumns": []string{"day"}}
	mapped := object{"partitionColumns": []string{"date"}, "configuration": object{"delta.columnMapping.mode": "name"}}
	renamed := metadataOf(mapped, column("key", `"long"`, physical("id", 1)), column("date", `"date"`, physical("day", 2)))
	features := protocolWith("columnMapping", "deletionVectors")
	monday := `"partitionValues":{"day":"2026-01-05"}`
	never := `"partitionValues":{"day":null}`

	l.commit(0, plainProtocol, metadataOf(byDay, column("id", `"long"`), column("day", `"date"`)), add("b", monday))
	l.commit(1, add("a", never), add("c", monday))
	l.commit(2, features, add("b", monday, inline(1)), remove("b"))
	l.commit(3, renamed)
	l.commit(4, remove("b", inline(1)), add("b", monday, inline(1, 2)), remove("c"))
	l.parquet(keyPrefix(4)+".checkpoint.parquet", add("b", monday, inline(1, 2)), features, add("a", `"partitionValues":{}`), renamed)
	l.commit(5, add("c", monday, `"modificationTime":2`), remove("b", inline(1, 2)), add("b", monday))
	l.commit(6, metadataOf(object{"id": "second"}, column("other", `"string"`)), remove("a"), remove("b"), remove("c"), add("d"))
}

func TestTheContract(t *testing.T) {
	l := newLog(t)
	l.eventful()

	assert.NoError(t, lakestest.Check(t.Context(), lakestest.Lake{
		Open:    func() (lakes.Source, error) { return l.tryOpen(l.numbers()...) },
		Renames: []lakestest.Rename{{Version: 3, From: "id", To: "key"}, {Version: 3, From: "day", To: "date"}},
	}))
}

func signatures(pieces []*lakes.Piece) (all []string) {
	for _, p := range pieces {
		all = append(all, p.Signature)
	}
	return all
}

func TestPiecesAreTheSameByEveryRouteAndInEveryPlace(t *testing.T) {
	whole := newLog(t)
	whole.eventful()
	all := whole.open(whole.numbers()...)
	moved := newLog(t)
	moved.eventful()

	for _, ids := range [][]int64{{0}, {2}, {4}, {5}, {6}, {1, 4}, {0, 6}, {3, 5}} {
		moved.forget()
		some := moved.open(ids...)
		for _, id := range ids {
			assert.Equal(t, fmt.Sprint("version ", id, " of ", ids), signatures(moved.pieces(some, id)), signatures(whole.pieces(all, id)))
		}
	}
	assert.Equal(t, "the pieces through a rename", signatures(whole.pieces(all, 3)), signatures(whole.pieces(all, 2)))
	assert.Equal(t, "the stamp of a copy", moved.head().Stamp, whole.head().Stamp)
}

func TestASignatureChangesWithTheRows(t *testing.T) {
	columns := []string{column("id", `"long"`), column("p", `"long"`)}
	l := newLog(t)
	l.commit(0, plainProtocol, metadataOf(object{}, columns...), add("a", `"partitionValues":{"p":"1"}`))
	l.commit(1, metadataOf(object{"partitionColumns": []string{"p"}}, columns...))
	l.commit(2, add("a", `"partitionValues":{"p":"2"}`))
	l.commit(3, add("a", `"partitionValues":{"p":"2"}`, inline(0)))
	l.commit(4, add("a", `"partitionValues":{"p":"2"}`, inline(1)))

	opened := l.open(l.numbers()...)
	seen := map[string]bool{}
	for version := range int64(5) {
		pieces := l.pieces(opened, version)
		assert.Equal(t, "the count of pieces", len(pieces), 1)
		seen[pieces[0].Signature] = true
	}
	assert.Equal(t, "the count of signatures", len(seen), 5)
}

func TestEachIDOfATableIsAMark(t *testing.T) {
	l := newLog(t)
	l.eventful()

	assert.Equal(t, "the marks", l.open(5, 6).Outline().Marks, []lakes.Mark{
		{Life: lakes.Life{End: 6}, Text: "Delta table first"},
		{Life: lakes.Life{Begin: 6, End: lakes.Open}, Text: "Delta table second"},
	})
}

func TestARemoveNeedsTheFilesOwnVector(t *testing.T) {
	l := newLog(t)
	l.commit(0, plainProtocol, plainMetadata, add("a", inline(1)), add("b", inline(1)), add("c"))
	l.commit(1, remove("a"), remove("b", inline(1)), remove("c", inline(1)), remove("never added"))

	assert.Equal(t, "the files", l.files(l.newestPieces()), "a c")
}

// A builder that looked at every file at every version would allocate a hundred times as much.
func TestOpeningEveryVersionIsLinear(t *testing.T) {
	allocations := func(last int64) float64 {
		l := newLog(t)
		l.appends(last)
		ids := l.numbers()
		return testing.AllocsPerRun(1, func() { l.open(ids...) })
	}

	few := allocations(100)
	if many := allocations(1000); many > 15*few {
		t.Errorf("100 versions take %.0f allocations, and 1,000 take %.0f", few, many)
	}
}

func TestWhatACommitSaysOfItself(t *testing.T) {
	written := time.UnixMicro(1_700_000_000_000_001)
	moves := `"dataChange":false`
	for _, c := range []struct {
		actions []string
		want    lakes.Version
	}{
		{
			[]string{`{"commitInfo":{"inCommitTimestamp":5,"timestamp":7,"userName":"ann","userMetadata":"why","operation":"MERGE",` +
				`"operationMetrics":{"numOutputRows":"90","numTargetRowsInserted":"2","numTargetRowsUpdated":"3"}}}`, add("a"), remove("b")},
			lakes.Version{Micros: 5000, Author: "ann", Message: "why", Changes: []lakes.Change{
				{Operation: "merge", RowsInserted: 5, RowsDeleted: 3, FilesAdded: 1, FilesRemoved: 1},
			}},
		},
		{
			[]string{add("a", moves), remove("b"), `{"commitInfo":{"userName":{},"timestamp":7,"operationMetrics":{"num_deleted_rows":4}}}`},
			lakes.Version{Micros: 7000, Changes: []lakes.Change{{RowsDeleted: 4, FilesAdded: 1, FilesRemoved: 1}}},
		},
		{
			[]string{`{"commitInfo":"anything"}`, add("a", moves), remove("b", moves), remove("c", moves)},
			lakes.Version{Micros: written.UnixMicro(), KeepsRows: true, Changes: []lakes.Change{{FilesAdded: 1, FilesRemoved: 2}}},
		},
		{
			[]string{`{"txn":{"appId":"a"}}`, `{"cdc":{"path":"_change_data/a"}}`, `{"ofTheFuture":1}`},
			lakes.Version{Micros: written.UnixMicro(), Changes: []lakes.Change{{}}},
		},
	} {
		l := newLog(t)
		l.commit(0, c.actions...)
		assert.NoError(t, os.Chtimes(l.path(commitKey(0)), written, written))

		got := l.head()
		c.want.Label = "0"
		c.want.Stamp = got.Stamp
		assert.Equal(t, "the version", got, c.want)
	}
}

func TestADamagedCommitIsNamed(t *testing.T) {
	for text, words := range map[string]string{
		"":                                "it is empty",
		add("a") + "\n" + add("b")[:20]:   "action 2: unexpected EOF",
		"\x00\x00\x00":                    "action 1",
		`{"add":{"size":1}}`:              "no path",
		`{"remove":{"path":"100%"}}`:      "not a URI",
		add("a", `"size":"large"`):        "size",
		add("a", `"size":-1`):             "negative",
		add("a") + add("a", inline(1)):    "twice",
		`{"metaData":{"schemaString":1}}`: "schemaString",
	} {
		l := newLog(t)
		l.appends(2)
		l.write(commitKey(1), text)

		err := assert.ErrOf(l.tryOpen())
		assert.FailsAs(t, err, fault.ErrInvalid, words)
		assert.Fails(t, err, l.path(commitKey(1)))
	}

	l := newLog(t)
	l.commit(0, plainProtocol, add("a"))
	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrInvalid, commitKey(0)+" lacks")
}

func TestCommitsCountAgainstTheBudget(t *testing.T) {
	l := newLog(t)
	l.appends(4)
	l.access.Memory = 8 << 10
	l.forget()

	assert.Equal(t, "the files that fit", l.files(l.pieces(l.open(3), 3)), "f0 f1 f2 f3")
	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrInvalid, "more than 4 files")
}

func TestWhereAPathLeads(t *testing.T) {
	for folder, cases := range map[string]map[string]string{
		"/nowhere/t": {
			"a%2520b/c+d%20e.parquet":  "/nowhere/t/a%20b/c+d e.parquet",
			"at=2026-01-01 00:00:00/a": "/nowhere/t/at=2026-01-01 00:00:00/a",
			"./a//b":                   "/nowhere/t/a/b",
			"s3%3A//bucket/a":          "/nowhere/t/s3:/bucket/a",
			"../other/a":               "/nowhere/other/a",
			"file:/nowhere/o%20/a":     "/nowhere/o /a",
			"s3a://bucket/a%3Fb":       "s3://bucket/a?b",
			"dbfs:/mnt/a":              "",
			"file://elsewhere/a":       "",

			"abfss://box@account.dfs.core.windows.net/a": "azblob://box/a",
		},
		"s3://bucket/t": {
			"a":               "s3://bucket/t/a",
			"/other/a":        "s3://bucket/other/a",
			"file:///other/a": "/other/a",
			"../../other/a":   "",
		},
	} {
		in := &table{folder: &store.Store{Location: assert.Must(store.Parse(folder))}}
		for uri, want := range cases {
			got, err := in.locate(uri)
			assert.Equal(t, uri, got.String(), want)
			assert.Equal(t, "whether "+uri+" is refused", fault.Invalid.Is(err), want == "")
		}
	}
}

func TestSpellingsOfOnePath(t *testing.T) {
	l := newLog(t)
	l.commit(0, plainProtocol, plainMetadata, add("/x/a%20b"), add("file:/x/c"), add("d%3De"), add("kept"), add("hdfs://node/f"))
	l.commit(1, remove("file:///x/a%20b"), remove("/x/c"), remove("d=e"))

	pieces := l.newestPieces()
	assert.Equal(t, "the count of pieces", len(pieces), 2)
	assert.Equal(t, "the one that is kept", l.files(pieces[:1]), "kept")
	assert.FailsAs(t, pieces[1].Problem, fault.ErrInvalid, "hdfs://node/f")
}
