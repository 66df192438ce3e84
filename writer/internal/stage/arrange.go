package stage

import (
	"slices"
	"sort"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
)

// A pack of many files lies by column, so that a query fetches a few long ranges of it and nothing else.
//
// The kernel reads whole pages, so files are cut at the edges of pages and not of chunks. Neighbouring columns that are
// narrow make one band, and a wide one is a band alone. Each page goes to a region of the pack by the bands that it has
// bytes of. With the bands a, b and c, the regions are in this order:
//
//	a | a and b | b | b and c | c | the same five again, twice, for pages near the ends of files | the pages with footers
//
// A reader of b in all the files then needs three regions, which are one range.

const (
	// A pack lies by column if it has so many files that are worth cutting, and they have so many bytes.
	arrangedFiles = 8
	arrangedBytes = 1 << 20
	// A band has at least this share of the bytes, unless it lies between wider ones. That bounds the extents of a row group.
	bandShare = 24
)

// footerGuesses are how much pyarrow and Polars, and DuckDB, read from the end of a small file to be sure of its footer.
var footerGuesses = []int64{64 << 10, leastFooterGuess}

// IsWorthArranging reports whether so many files, of so many bytes in all, would lie by column in one pack.
func IsWorthArranging(files int, bytes int64) bool {
	return files >= arrangedFiles && bytes >= arrangedBytes
}

// piece is a fragment of a file, with the region of a new object that it goes to.
type piece struct {
	fragment
	region int
}

// arrangement says how the files of one object are cut. Its zero value leaves them whole.
type arrangement struct {
	// bandOf has the band of each leaf column. The last band is for pages that have no chunk.
	bandOf []int
	bands  int
}

func (a arrangement) isByColumn() bool { return a.bands > 0 }

func arrange(files []*File) arrangement {
	var columnBytes []int64
	var count int
	var total int64
	for _, f := range files {
		chunks, columns := f.chunksToCut()
		if columnBytes == nil && columns > 0 {
			columnBytes = make([]int64, columns)
		}
		if columns == 0 || columns != len(columnBytes) {
			continue
		}

		for i, chunk := range chunks {
			columnBytes[i%columns] += chunk.Length
		}
		count++
		total += f.Size
	}

	if !IsWorthArranging(count, total) {
		return arrangement{}
	}
	return inBands(columnBytes, max(total/bandShare, int64(count)*blockcache.PageSize))
}

// chunksToCut returns nothing for a file that is to stay whole, such as one whose bytes are mostly stored already.
func (f *File) chunksToCut() (chunks []blockcache.Chunk, columns int) {
	if f.localBytes() != f.Size {
		return nil, 0
	}
	return catalog.ChunksOf(f.Layout)
}

func inBands(columnBytes []int64, least int64) arrangement {
	var a arrangement
	var filled int64
	for _, bytes := range columnBytes {
		beginsBand := a.bands == 0 || filled >= least || bytes >= least
		if beginsBand {
			a.bands++
			filled = 0
		}
		filled += bytes
		a.bandOf = append(a.bandOf, a.bands-1)
	}
	a.bands++
	return a
}

func (a arrangement) footerRegion() int { return 2 * a.bands * (1 + len(footerGuesses)) }

// cut returns all of a file, in order.
func (a arrangement) cut(f *File) (pieces []piece) {
	add := func(from, to int64, region int) {
		for _, frag := range f.slice(from, to-from) {
			pieces = append(pieces, piece{fragment: frag, region: region})
		}
	}

	chunks, columns := f.chunksToCut()
	var footerPage int64
	if a.isByColumn() && columns == len(a.bandOf) {
		footerPage = f.footerPage()
	}

	var runStart int64
	for page := int64(0); page < footerPage; page += blockcache.PageSize {
		next := page + blockcache.PageSize
		region := a.regionOf(page, f.Size, chunks)
		if next == footerPage || a.regionOf(next, f.Size, chunks) != region {
			add(runStart, next, region)
			runStart = next
		}
	}
	add(footerPage, f.Size, a.footerRegion())
	return pieces
}

// regionOf places the page at an offset of a file.
func (a arrangement) regionOf(page, fileSize int64, chunks []blockcache.Chunk) int {
	pageEnd := page + blockcache.PageSize
	first := sort.Search(len(chunks), func(i int) bool { return endOf(chunks[i]) > page })
	if first > 0 && endOf(chunks[first-1].AsRead()) > page {
		first--
	}
	end := sort.Search(len(chunks), func(i int) bool { return chunks[i].Offset >= pageEnd })

	columns := len(a.bandOf)
	var region int
	switch {
	case first >= end:
		region = 2 * (a.bands - 1)
	case first/columns != (end-1)/columns: // a row group begins in it
		region = 0
	default:
		region = a.bandOf[first%columns] + a.bandOf[(end-1)%columns]
	}

	for _, guess := range footerGuesses {
		if pageEnd > fileSize-guess {
			region += 2 * a.bands
		}
	}
	return region
}

func endOf(c blockcache.Chunk) int64 { return c.Offset + c.Length }

// inObjectOrder returns the pieces that are local, by region, and within one in the order of their files.
func inObjectOrder(piecesByFile [][]piece) []*piece {
	var local []*piece
	for _, pieces := range piecesByFile {
		for i := range pieces {
			if pieces[i].isLocal() {
				local = append(local, &pieces[i])
			}
		}
	}
	slices.SortStableFunc(local, func(a, b *piece) int { return a.region - b.region })
	return local
}
