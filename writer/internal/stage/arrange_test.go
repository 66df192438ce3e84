package stage

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

const page = blockcache.PageSize

// laidOut is a file of noise that claims to have chunks of some lengths, so many columns to a row group.
func (x *fixture) laidOut(columns int, footerSize int64, lengths ...int64) (*File, []byte) {
	layout := &records.Layout{Leaves: int32(columns)}
	size := footerSize
	for _, length := range lengths {
		layout.Chunks = append(layout.Chunks, 0, length)
		size += length
	}

	file, data := x.noise(x.job, int(size))
	file.Layout = layout
	file.FooterSize = footerSize
	return file, data
}

// pagesOf spells a stored file's extents as ranges of pages of their object.
func pagesOf(f *File) string {
	var places []string
	for _, extent := range f.Record(0).Extents {
		places = append(places, fmt.Sprintf("%g+%g", float64(extent.Offset)/page, float64(extent.Length)/page))
	}
	return strings.Join(places, " ")
}

func TestAPackOfManyFilesLiesByColumn(t *testing.T) {
	x := newFixture(t)
	files := make([]*File, 10)
	for i := range files {
		files[i], _ = x.laidOut(3, page, 10*page+page/2, 5*page, 20*page)
	}
	rig.Check(t, x.job.Store(t.Context(), files))

	// The first column, the page that it shares, the second, the page that it shares, the third, its end in two parts, and the footer.
	assert.Equal(t, "the first file", pagesOf(files[0]), "0+10 100+1 110+4 150+1 160+4 200+12 320+3 350+1.5")
	assert.Equal(t, "the second", pagesOf(files[1]), "10+10 101+1 114+4 151+1 164+4 212+12 323+3 351.5+1.5")
	assert.Equal(t, "it is on record", files[0].Record(0).Objects[0].ByColumn, true)
}

func TestAPackOfFewFilesHasThemWhole(t *testing.T) {
	x := newFixture(t)
	files := make([]*File, arrangedFiles-1)
	for i := range files {
		files[i], _ = x.laidOut(2, page, 30*page, 30*page)
	}
	rig.Check(t, x.job.Store(t.Context(), files))

	assert.Equal(t, "the second file", pagesOf(files[1]), "61+61")
	assert.Equal(t, "it is on record", files[0].Record(0).Objects[0].ByColumn, false)
}

func TestAFileOfManyColumnsHasFewExtents(t *testing.T) {
	x := newFixture(t)
	files := make([]*File, arrangedFiles)
	for i := range files {
		files[i], _ = x.laidOut(2000, 20*page, slices.Repeat([]int64{400}, 2000)...)
	}
	rig.Check(t, x.job.Store(t.Context(), files))

	if extents := len(files[0].Record(0).Extents); extents > 2*bandShare+4 {
		t.Errorf("it has %d extents", extents)
	}
}

func TestAnyFilesKeepTheirBytesInAPack(t *testing.T) {
	x := newFixture(t)
	arranged := 0
	rapid.Check(t, func(t *rapid.T) {
		usual := rapid.IntRange(1, 5).Draw(t, "columns")
		files := make([]*File, rapid.IntRange(8, 14).Draw(t, "files"))
		contents := make([][]byte, len(files))
		for i := range files {
			columns := rapid.SampledFrom([]int{usual, usual, usual, usual, usual, usual + 1}).Draw(t, "its columns")
			chunks := columns * rapid.IntRange(1, 3).Draw(t, "row groups")
			lengths := rapid.SliceOfN(rapid.SampledFrom([]int64{0, 50, page, 9001, 55555}), chunks, chunks).Draw(t, "chunks")
			files[i], contents[i] = x.laidOut(columns, rapid.Int64Range(8, 3*page).Draw(t, "footer"), lengths...)
		}

		rig.Check(x, x.job.StoreTogether(t.Context(), files))
		for i, f := range files {
			if !bytes.Equal(x.bytesOf(f), contents[i]) {
				t.Fatalf("file %d has other bytes", i)
			}
		}
		if files[0].Record(0).Objects[0].ByColumn {
			arranged++
		}
	})
	assert.Equal(t, "some lay by column", arranged > 0, true)
}
