package blockcache

import "sort"

// ScanFile is a Parquet file with what is known of it before it is read.
type ScanFile struct {
	*File
	// Number orders the files of a table.
	Number     uint64
	FooterSize int64
	// Chunks has Columns for each row group. Without them the file is fetched whole.
	Chunks  []Chunk
	Columns int
}

// Footprint is roughly the memory that f takes.
func (f *ScanFile) Footprint() int64 { return int64(400 + 16*len(f.Chunks) + 64*len(f.extents)) }

const (
	// maxWholeFile bounds what is fetched ahead of a file whose chunks are not known.
	maxWholeFile = 1 << 20
	// Readers guess a footer's size, to spare a request. A guess is a share of the file, within these bounds.
	footerGuessShare = 256
	minFooterGuess   = 16 << 10
	maxOverGuess     = 256 << 10
)

// tail is what any reader of a file needs first: its footer, or all of it if it is small.
func (f *ScanFile) tail() Chunk {
	length := int64(maxWholeFile)
	if len(f.Chunks) > 0 {
		guessed := max(f.FooterSize, f.Size()/footerGuessShare, minFooterGuess)
		length = min(guessed, f.FooterSize+maxOverGuess)
	}

	length = min(length, f.Size())
	return Chunk{Offset: f.Size() - length, Length: length}
}

// chunkAt returns the first chunk that ends after an offset, or len(f.Chunks) if none does.
func (f *ScanFile) chunkAt(offset int64) int {
	return sort.Search(len(f.Chunks), func(i int) bool { return f.Chunks[i].end() > offset })
}

// chunkBegunAt returns the chunk that a reader wants if its reads begin at an offset. The kernel rounds a read down
// to a page, so the chunk may begin a little later. It returns false for the middle of a chunk, or after the last.
func (f *ScanFile) chunkBegunAt(offset int64) (int, bool) {
	chunk := f.chunkAt(offset + PageSize - 1)
	if chunk == len(f.Chunks) {
		return 0, false
	}

	isMiddle := f.Chunks[chunk].Offset < offset
	return chunk, !isMiddle
}

// around returns the bytes within a distance of a chunk's start, as far as they lie in its row group.
func (f *ScanFile) around(chunk int, distance int64) []Extent {
	first := chunk - chunk%f.Columns
	last := min(first+f.Columns, len(f.Chunks)) - 1

	from := max(f.Chunks[first].Offset, f.Chunks[chunk].Offset-distance)
	to := min(f.Chunks[last].end(), f.Chunks[chunk].Offset+distance)
	return f.slice(from, to-from)
}
