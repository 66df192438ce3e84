package blockcache

import "sort"

// ScanFile is a Parquet file with what is known of it before it is read.
type ScanFile struct {
	*File
	// Number orders the files of a table.
	Number     uint64
	FooterSize int64
	// Chunks has Columns for each row group. Without them a small file is fetched whole, and a large one as it is read.
	Chunks  []Chunk
	Columns int
}

// Footprint is roughly the memory that f takes.
func (f *ScanFile) Footprint() int64 { return int64(400 + 16*len(f.Chunks) + 64*len(f.extents)) }

// maxWhole is the size up to which a file whose chunks are not known is fetched whole, as its tail.
const maxWhole = 1 << 20

func (f *ScanFile) footer() Chunk { return between(f.Size()-f.FooterSize, f.Size()) }

// tail is what a reader needs first: the footer, or as many of the last bytes as it reads to be sure of that.
func (f *ScanFile) tail(guess int64) Chunk {
	if len(f.Chunks) == 0 && f.Size() <= maxWhole {
		guess = f.Size()
	}
	length := min(max(f.FooterSize, guess, 1), f.Size())
	return between(f.Size()-length, f.Size()).pages().within(between(0, f.Size()))
}

// isPacked reports whether the file has been cut up among others, in a pack that lies by column.
func (f *ScanFile) isPacked() bool {
	return len(f.extents) > 1 && f.extents[0].isInPack() && f.extents[1].Object == f.extents[0].Object
}

// layout is Chunks and Columns. A large file without them counts as one chunk.
func (f *ScanFile) layout() (chunks []Chunk, columns int) {
	if len(f.Chunks) > 0 && f.Columns > 0 {
		return f.Chunks, f.Columns
	}
	if f.Size() <= maxWhole {
		return nil, 1
	}
	return []Chunk{between(0, f.footer().Offset)}, 1
}

// chunksIn returns the positions of the first chunk that overlaps a range, and of the one after the last.
func chunksIn(chunks []Chunk, c Chunk) (first, end int) {
	first = sort.Search(len(chunks), func(i int) bool { return chunks[i].end() > c.Offset })
	end = sort.Search(len(chunks), func(i int) bool { return chunks[i].Offset >= c.end() })
	return first, max(first, end)
}

// pagesOf returns the extents that the kernel reads for a range.
func (f *ScanFile) pagesOf(c Chunk) []Extent {
	pages := c.pages()
	return f.slice(pages.Offset, pages.Length)
}
