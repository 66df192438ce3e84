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
