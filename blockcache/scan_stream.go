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

// needsPlanning reports whether a stream has yet to ask for all of it.
func (p place) needsPlanning() bool {
	state := p.visit.states[p.chunk]
	if state == nil {
		return true
	}
	return state.isPlanned && !state.isRead && state.plannedLength < p.span().Length
}

// stream follows the reads of one column through a table's row groups, or those of its files' tails. Streams run ahead
// each by itself, so one that a query has left, as after a LIMIT or where statistics rule row groups out, simply stops.
type stream struct {
	// latest is the chunk that was read last.
	latest place
	// credit rises with each chunk that is read in sequence, and falls with each that is not.
	credit int
	// hits and unread count the chunks that were fetched ahead, by whether they have been read. So unread is about what is
	// at risk of being wasted, and is never let grow past the stream's depth.
	hits, unread int
	// rest is how many more chunks may be read before the stream is planned again, so that neighbours can share requests.
	rest int
	// cost is what the stream adds to its pattern's groupCost.
	cost int64
}

// advance notes that a chunk has been read, and reports whether its stream is running.
func (p *pattern) advance(at place, wasPlanned bool) (isRunning bool) {
	s := p.streams[at.column()]
	if s == nil {
		s = &stream{}
		p.streams[at.column()] = s
	}
	p.useful += at.span().Length

	s.latest = at
	isInSequence := wasPlanned || p.hasReadBeside(at)
	joinsScan := at.chunk != tailChunk && at.visit.groups[at.chunk/at.visit.columns].isInScan
	switch {
	case isInSequence:
		s.credit++
		s.unread = max(s.unread-1, 0) // also if it was not planned, or else a few jumps would stop the stream for good
	case s.credit <= 1 && joinsScan:
		s.credit = 1
	default:
		s.credit = max(s.credit-1, 0)
	}
	if wasPlanned {
		s.hits++
	}

	p.setCost(s, at.span().Length)

	p.moved[s] = true
	s.rest--
	p.isDue = p.isDue || s.rest <= 0
	return s.credit > 0
}

// setCost says how long a stream's chunks are. One that is not running costs nothing.
func (p *pattern) setCost(s *stream, length int64) {
	p.groupCost -= s.cost
	s.cost = 0
	if s.credit > 0 {
		s.cost = max(length, minChunkCost)
	}
	p.groupCost += s.cost
}

// isRunning reports whether a column has been read in sequence.
func (p *pattern) isRunning(column int) bool {
	s := p.streams[column]
	return s != nil && s.credit > 0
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
	case !isFirstGroup && v.mayBeRead(at.chunk-v.columns), v.mayBeRead(at.chunk + v.columns):
		return true
	case isFirstGroup && before != nil && before.hasReadLast(at.column()):
		return true
	default:
		return isLastGroup && after != nil && after.mayBeRead(at.column())
	}
}

func (v *visit) hasReadLast(column int) bool {
	return len(v.chunks) > 0 && v.mayBeRead(len(v.chunks)-v.columns+column)
}

// mayBeRead also counts a chunk that was served whole with no sign of being wanted. One that came along in its
// neighbour's block gives none, since no read of it is declined, and must not break the sequence.
func (v *visit) mayBeRead(i int) bool {
	if i >= len(v.chunks) {
		return false
	}
	chunk := v.chunks[i]
	return v.isRead(i) || v.served.at(chunk.Offset).end() >= chunk.end()
}

// depthOf is how many chunks a stream may have fetched and not yet read.
func (p *pattern) depthOf(s *stream) int {
	groupCost := max(p.groupCost, minChunkCost)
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
