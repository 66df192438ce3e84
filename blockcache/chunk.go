package blockcache

// Chunk is a range of bytes, such as where one column of one row group lies in a file.
type Chunk struct{ Offset, Length int64 }

// between is the range from one offset up to another, and empty if that is not later.
func between(from, to int64) Chunk { return Chunk{Offset: from, Length: max(to-from, 0)} }

func (c Chunk) end() int64 { return c.Offset + c.Length }

// within is the part of c that lies in another range.
func (c Chunk) within(other Chunk) Chunk {
	return between(max(c.Offset, other.Offset), min(c.end(), other.end()))
}

// pages is c with the rest of its first page and of its last.
func (c Chunk) pages() Chunk {
	first, end := unitsOf(c.Offset, c.Length, PageSize)
	return between(first*PageSize, end*PageSize)
}

func (c Chunk) overlaps(other Chunk) bool { return c.within(other).Length > 0 }

// firstPageEnd is where the page in which c begins ends.
func (c Chunk) firstPageEnd() int64 { return (c.Offset/PageSize + 1) * PageSize }

// AsRead is the pages that the kernel reads for a program that reads a chunk. After a short one it may guess one page
// more, and a read of one page cannot be declined. It is plumbing, exported for the writer that lays out packs.
func (c Chunk) AsRead() Chunk {
	const short = 4 * PageSize
	pages := c.pages()
	if c.Length >= PageSize && pages.Length <= short {
		pages.Length += PageSize
	}
	return pages
}
