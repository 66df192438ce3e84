package blockcache

import (
	"slices"
	"sort"
)

// maxSpans bounds a spans, which then starts afresh.
const maxSpans = 512

// spans is a set of bytes, as ranges that are in order and do not touch.
type spans []Chunk

// near returns the positions of the ranges that overlap another or touch it.
func (s spans) near(c Chunk) (first, end int) {
	first = sort.Search(len(s), func(i int) bool { return s[i].end() >= c.Offset })
	end = sort.Search(len(s), func(i int) bool { return s[i].Offset > c.end() })
	return first, end
}

func (s *spans) add(c Chunk) {
	if len(*s) == maxSpans {
		*s = nil
	}

	first, end := s.near(c)
	if first < end {
		c = between(min(c.Offset, (*s)[first].Offset), max(c.end(), (*s)[end-1].end()))
	}
	*s = slices.Replace(*s, first, end, c)
}

// at returns the range that has a byte, or an empty one.
func (s spans) at(offset int64) Chunk {
	first, end := s.near(Chunk{Offset: offset})
	if first == end || s[first].end() == offset {
		return Chunk{}
	}
	return s[first]
}

func (s spans) overlaps(c Chunk) bool {
	first, end := s.near(c)
	return slices.ContainsFunc(s[first:end], c.overlaps)
}
