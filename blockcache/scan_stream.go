package blockcache

const (
	// creditDepth is how many row groups are fetched ahead for each that was read in sequence.
	creditDepth = 8
	// firstTails is how many tails are fetched ahead of the first, since a query seldom wants only one.
	firstTails = 16
	// However slow the link, a stream may run ahead by one in hitShare of its chunks that were fetched ahead and then read.
	hitShare = 3
	maxDepth = 2048
	// In a pack that lies by column, the first requests bring so many more files along, and streams begin only after those.
	// A query of a few neighbouring files then takes one request for each region.
	packedAlong = 4
	// minChunkCost is how much of the window even the smallest chunk takes.
	minChunkCost = 2 * PageSize
)

// place is one chunk of a file, or its tail.
type place struct {
	visit *visit
	chunk int
}

func (p place) column() int {
	if p.chunk == tailChunk {
		return tailChunk
	}
	return p.chunk % p.visit.columns
}

func (p place) span() Chunk {
	if p.chunk == tailChunk {
		return p.visit.tail()
	}
	return p.visit.chunks[p.chunk]
}

// stream follows the reads of one column through a table's row groups, or those of its files' tails. Streams run ahead
// each by itself, so one that a query has left, as after a LIMIT or where statistics rule row groups out, simply stops.
type stream struct {
	// latest is the chunk that was read last.
	latest place
	// credit rises with each chunk that is read in sequence, and falls with each that is not.
	credit int
	// hits and unread count the chunks that were fetched ahead, by whether they have been read. So unread is what is at
	// risk, and in the end the waste. It is never let grow past the stream's depth.
	hits, unread int
	// rest is how many more chunks may be read before the stream is planned again, so that neighbours can share requests.
	rest int
}

// advance notes that a chunk has been read.
func (p *pattern) advance(at place, wasPlanned bool) {
	s := p.streams[at.column()]
	if s == nil {
		s = &stream{}
		p.streams[at.column()] = s
	}
	s.latest = at
	p.useful += at.span().Length

	if wasPlanned {
		s.hits++
		s.unread = max(s.unread-1, 0)
	}
	switch {
	case wasPlanned || p.hasReadBeside(at):
		s.credit++
	case s.credit <= 1 && p.joinsScan(at):
		s.credit = 1
	default:
		s.credit = max(s.credit-1, 0)
	}

	s.rest--
	if s.rest <= 0 {
		p.isDue = true
	}
}

// hasReadBeside reports whether a column has been read in the row group before or after. Threads do not keep in order.
func (p *pattern) hasReadBeside(at place) bool {
	v := at.visit
	before := p.visits[p.route.numberBefore(v.file)]
	after := p.visits[p.route.numberAfter(v.file)]
	if at.chunk == tailChunk {
		return before != nil && before.isRead(tailChunk) || after != nil && after.isRead(tailChunk)
	}

	isFirstGroup := at.chunk < v.columns
	isLastGroup := at.chunk+v.columns >= len(v.chunks)
	switch {
	case !isFirstGroup && v.isRead(at.chunk-v.columns), v.isRead(at.chunk + v.columns):
		return true
	case isFirstGroup && before != nil && before.hasReadLast(at.column()):
		return true
	default:
		return isLastGroup && after != nil && after.isRead(at.column())
	}
}

// joinsScan reports whether a chunk's row group has been read for another column, whose stream is running.
func (p *pattern) joinsScan(at place) bool {
	if at.chunk == tailChunk {
		return false
	}
	first, _ := at.visit.groupOf(at.chunk)
	for column, s := range p.streams {
		if column != tailChunk && column != at.column() && s.credit > 0 && at.visit.isRead(first+column) {
			return true
		}
	}
	return false
}

func (v *visit) hasReadLast(column int) bool {
	return len(v.chunks) > 0 && v.isRead(len(v.chunks)-v.columns+column)
}

// groupCost is the bytes of one row group in the streams that are running.
func (p *pattern) groupCost() (cost int64) {
	for _, s := range p.streams {
		if s.credit > 0 {
			cost += max(s.latest.span().Length, minChunkCost)
		}
	}
	return max(cost, minChunkCost)
}

// depthOf is how many chunks a stream may have fetched and not yet read.
func (p *pattern) depthOf(s *stream, groupCost int64) int {
	earned := creditDepth * s.credit
	if s.latest.chunk == tailChunk && s.hits+s.unread < firstTails {
		earned = max(earned, firstTails)
		groupCost = max(groupCost, s.latest.span().Length)
	}
	isTooSoon := s.latest.chunk != tailChunk && s.latest.visit.file.isPacked() && s.credit < packedAlong
	if earned == 0 || isTooSoon {
		return 0
	}

	fillsLink := int(s.latest.visit.file.window() / groupCost)
	fillsMemory := int(p.memory / groupCost)
	depth := min(earned, fillsLink) + s.hits/hitShare
	return max(min(depth, fillsMemory, maxDepth), 1)
}
