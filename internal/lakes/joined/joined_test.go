package joined_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/joined"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
)

// overwritten is a table that has one piece at each version, whose signature and comment name that version.
type overwritten struct{ versions lakes.Versions }

// table takes each version's id and then its time.
func table(idsAndTimes ...int64) overwritten {
	var o overwritten
	for i := 0; i < len(idsAndTimes); i += 2 {
		id := idsAndTimes[i]
		o.versions = append(o.versions, lakes.Version{ID: id, Micros: idsAndTimes[i+1], Stamp: fmt.Sprint("v", id), KeepsRows: true})
	}
	return o
}

func (o overwritten) Outline() *lakes.Outline {
	return lakes.OutlineOfTable("table", names.Table{Schema: "main", Name: "t"}, "mark", o.versions)
}

func (o overwritten) Define(_, version int64, _ lakes.Notice) (*schema.Definition, error) {
	return &schema.Definition{Comment: fmt.Sprint("v", version)}, nil
}

func (o overwritten) Pieces(context.Context, []int64, lakes.Versions, lakes.Files) (pieces []*lakes.Piece, err error) {
	for _, version := range o.versions {
		pieces = append(pieces, &lakes.Piece{Life: lakes.Life{Begin: version.ID, End: version.ID + 1}, Signature: version.Stamp})
	}
	pieces[len(pieces)-1].End = lakes.Open
	return pieces, nil
}

func (overwritten) Close(context.Context) {}

// story has a line for each version: its number, its time, the tables' pieces, and their cursors.
func story(t *testing.T, source *joined.Source, tables ...int64) (lines []string) {
	assert.NoError(t, source.Outline().Check())
	pieces := assert.Must(source.Pieces(t.Context(), tables, source.Outline().Versions, nil))
	for _, version := range source.Outline().Versions {
		line := fmt.Sprintf("%d at %d:", version.ID, version.Micros)
		for _, p := range pieces {
			if p.Has(version.ID) {
				line += fmt.Sprintf(" %d=%s", p.Table, p.Signature)
			}
		}
		line += ";"
		for _, cursor := range source.Cursors(version.ID) {
			line += " " + cursor.Name + "@" + cursor.Stamp
		}
		lines = append(lines, line)
	}
	return lines
}

func TestVersionsAreNumberedByTimeAndATablesOwnOrderWins(t *testing.T) {
	source := joined.New([]joined.Member{
		{Cursor: &records.Cursor{TableId: 0, Name: "a"}, IsNew: true, Source: table(0, 10, 1, 40, 2, 20)},
		{Cursor: &records.Cursor{TableId: 1, Name: "b"}, IsNew: true, Source: table(7, 30)},
	}, joined.Options{Last: lakes.Version{ID: -1}})

	assert.Equal(t, "the story", story(t, source, 0, 1), []string{
		"0 at 10: 0=v0; a@v0",
		"1 at 30: 0=v0 1=v7; a@v0 b@v7",
		"2 at 40: 0=v1 1=v7; a@v1 b@v7",
		"3 at 40: 0=v2 1=v7; a@v2 b@v7",
	})
	assert.Equal(t, "a definition", assert.Must(source.Define(0, 2, nil)).Comment, "v1")
}

func TestAnImportGoesOnFromItsCursors(t *testing.T) {
	source := joined.New([]joined.Member{
		{Cursor: &records.Cursor{TableId: 0, Name: "idle", Version: 3, Stamp: "v3"}},
		{Cursor: &records.Cursor{TableId: 1, Name: "busy", Version: 4, Stamp: "v4"}, Source: table(4, 10, 5, 50, 7, 200)},
	}, joined.Options{Last: lakes.Version{ID: 9, Micros: 100}})

	assert.Equal(t, "the story", story(t, source, 0, 1), []string{
		"9 at 100: 1=v4; idle@v3 busy@v4",
		"10 at 100: 1=v5; idle@v3 busy@v5",
		"11 at 200: 1=v7; idle@v3 busy@v7",
	})
	outline := source.Outline()
	assert.Equal(t, "when each is first told of", []int64{outline.Tables[0].Since, outline.Tables[1].Since}, []int64{lakes.Open, 10})
	assert.Equal(t, "a compaction counts only with no gap before it", []bool{outline.Versions[1].KeepsRows, outline.Versions[2].KeepsRows}, []bool{true, false})
}

func TestATableThatOnlyGoesGetsAVersion(t *testing.T) {
	options := joined.Options{Last: lakes.Version{ID: 9, Micros: 100}, Now: 300}
	assert.Equal(t, "with no change", story(t, joined.New(nil, options)), []string{"9 at 100:;"})

	options.HasDeparted = true
	assert.Equal(t, "with one gone", story(t, joined.New(nil, options)), []string{"9 at 100:;", "10 at 300:;"})
}
