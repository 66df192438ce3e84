package importer

import (
	"context"
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/test/assert"
)

// feed shows the rows that one snapshot inserted into the first table, and deleted from it.
func (r *root) feed(snapshot int64) string {
	inserted, deleted, err := r.current().Changes(r.t.Context(), rootID(0), snapshot-1, snapshot)
	assert.NoError(r.t, err)
	show := func(files []catalog.ChangedFile) string {
		var entries []catalog.Entry
		for _, file := range files {
			entries = append(entries, file.Entry)
		}
		return r.showFiles(rootID(0), entries)
	}
	return fmt.Sprintf("+%s -%s", show(inserted), show(deleted))
}

// changing is a table of one column that has every kind of change.
func changing(t *testing.T) *scripted {
	s := newScripted(t, 0)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered("n BIGINT"))
	first := s.file("n BIGINT", "SELECT range AS n FROM range(4)")
	second := s.file("n BIGINT", "SELECT 9::BIGINT AS n")

	s.piece(0, during(0, 2), first, lakes.Deletes{})
	s.piece(0, during(1, 5), second, lakes.Deletes{})
	s.piece(0, during(2, 3), first, lakes.Deletes{Positions: []int64{1}})
	s.piece(0, during(3, 4), first, lakes.Deletes{Positions: []int64{1, 3}})
	s.piece(0, during(4, 5), first, lakes.Deletes{Positions: []int64{0, 1, 2}})
	s.piece(0, during(5, 6), s.file("n BIGINT", "SELECT unnest([3, 9])::BIGINT AS n"), lakes.Deletes{})
	s.piece(0, from(6), s.file("n BIGINT", "SELECT 3::BIGINT AS n"), lakes.Deletes{})
	s.compactions = []int64{5, 6}
	return s
}

var feedOfChanging = []string{
	1: "+(n BIGINT): 9 -",
	2: "+ -(n BIGINT): 1",
	3: "+ -(n BIGINT): 3",
	4: "+(n BIGINT): 3 -(n BIGINT): 0 2", // a row came back
	5: "+ -",
	6: "+(n BIGINT): 3 -(n BIGINT): 3 9", // it calls itself a compaction, but loses a row
}

func TestChangesAreOnRecordWhetherVersionsComeAtOnceOrOneByOne(t *testing.T) {
	s := changing(t)
	atOnce, oneByOne := newRoot(t, s.duck), newRoot(t, s.duck)
	for version := range int64(len(feedOfChanging)) {
		s.newest = version
		oneByOne.mustImport(s, &api.ImportRequest{RecordChanges: version == 0}) // the root remembers
	}
	atOnce.mustImport(s, &api.ImportRequest{RecordChanges: true, InPlace: true})

	for version := int64(1); version <= s.newest; version++ {
		assert.Equal(t, fmt.Sprint("at once, ", version), atOnce.feed(version), feedOfChanging[version])
		assert.Equal(t, fmt.Sprint("one by one, ", version), oneByOne.feed(version), feedOfChanging[version])
	}
}

func TestChangesAreOnRecordOnlyFromTheImportThatAskedForThem(t *testing.T) {
	s := changing(t)
	r := newRoot(t, s.duck)
	s.newest = 2
	r.mustImport(s, &api.ImportRequest{})
	s.newest = 3
	r.mustImport(s, &api.ImportRequest{RecordChanges: true})

	assert.Equal(t, "the feed", r.feed(3), feedOfChanging[3])
	assert.Fails(t, r.current().CheckChanges(t.Context(), 1, 3), "the snapshots up to 2 were imported")
}

func TestAColumnThatReturnsHasItsValuesAgain(t *testing.T) {
	s := newScripted(t, 2)
	s.name(0, from(0), "t")
	both := numbered("a INTEGER, b INTEGER")
	s.define(0, 0, both)
	s.define(0, 1, both[:1])
	s.define(0, 2, both)
	s.piece(0, from(0), s.file("a INTEGER, b INTEGER", "SELECT 1 AS a, 2 AS b"), lakes.Deletes{})

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{RecordChanges: true})

	r.expect(2, "t(a INTEGER, b INTEGER): 1,2")
	assert.Equal(t, "the drop", r.feed(1), "+ -")
	assert.Equal(t, "the return", r.feed(2), "+(a INTEGER, b INTEGER): 1,2 -(a INTEGER): 1")
}

// lastOnly is a source of which only the newest version has been opened.
type lastOnly struct{ *scripted }

func (s lastOnly) Outline() *lakes.Outline {
	outline := s.scripted.Outline()
	outline.Versions = outline.Versions.From(s.newest)
	return outline
}

func TestMirrorsNameAFileAlikeWhateverTheyHeldBefore(t *testing.T) {
	s := changing(t)
	s.newest = 3
	s.define(0, 3, numbered("n BIGINT, added INTEGER"))
	mirror := func(ctx context.Context, source lakes.Source) map[uint64]int64 {
		r := newRoot(t, s.duck)
		job := r.shop.NewJob()
		defer job.Close()
		assert.NoError(t, Mirror(ctx, r.writer(job), source, 0))

		sizes := map[uint64]int64{}
		state := assert.Must(r.current().Table(ctx, MirroredID(0), s.newest))
		for _, entry := range assert.Must(r.current().Files(ctx, state)) {
			sizes[entry.Nonce] = entry.Size
		}
		return sizes
	}

	whole := mirror(t.Context(), s)
	assert.Equal(t, "files", len(whole), 2)
	assert.Equal(t, "nonces and sizes", mirror(t.Context(), lastOnly{s}), whole)
}
