package blockcache

import "github.com/rlfs/rlfs/internal/platform/caller"

const (
	// threadSkew is how many row groups the threads of one program may be apart.
	threadSkew = 64
	// A stream is planned again when this share of its depth has been read.
	restShare = 3
)

// plan is the planner. It asks for what lies ahead of a pattern's streams, until they stop moving.
func (s *Scan) plan(p *pattern) {
	for {
		w, ok := s.walkOrRetire(p)
		if !ok {
			return
		}
		s.cache.ahead.add(w.wishes, &s.account)
		if w.stoppedAt != nil {
			s.extendRoute(p, w)
		}
	}
}

// walkOrRetire makes one pass over the streams. If there is no news, it counts the planner out while it still holds
// s.mu, so that the next change starts another.
func (s *Scan) walkOrRetire(p *pattern) (*walk, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !p.isDue || s.cache.isClosed() {
		p.isPlanning = false
		return nil, false
	}
	p.isDue = false

	w := &walk{pattern: p, program: p.program, isReached: map[place]bool{}}
	for followed := range p.moved {
		w.follow(followed)
	}
	for followed := range p.moved {
		w.keepInStep(followed, p.depthOf(followed))
	}
	if w.stoppedAt == nil { // or else they are followed further, once the route is longer
		clear(p.moved)
	}
	return w, true
}

func (s *Scan) extendRoute(p *pattern, w *walk) {
	following := s.upcoming(caller.OnBehalfOf(s.cache.background, w.program), w.stoppedAt.Number, w.batch)

	s.mu.Lock()
	defer s.mu.Unlock()
	p.size += p.route.extend(w.stoppedAt, following, len(following) < w.batch)
	p.isDue = true
}

// walk is one pass of the planner.
type walk struct {
	pattern *pattern
	program uint64
	wishes  []wish
	// reached has the row groups in which a stream has asked for a chunk, in that order.
	reached   []reachedGroup
	isReached map[place]bool
	// stoppedAt is set if the route must be extended past a file, by a batch of so many.
	stoppedAt *ScanFile
	batch     int
}

// follow asks for the chunks that come next in a stream, until it has as many unread as its depth.
func (w *walk) follow(s *stream) {
	depth := w.pattern.depthOf(s)
	s.rest = max(depth/restShare, 1)
	w.needRouteAfter(s.latest.visit.file) // since a stream earns credit by the route

	at := s.latest
	for turn := 0; turn < depth+threadSkew && s.unread < depth; turn++ {
		var ok bool
		at, ok = w.step(at, s.latest.column())
		if !ok {
			return
		}
		if !at.needsPlanning() {
			continue
		}

		w.ask(s, at, turn)
		w.reach(at, turn)
		if at.span().Length > 2*s.cost { // the depth was reckoned by a much shorter row group
			w.pattern.setCost(s, at.span().Length)
			depth = w.pattern.depthOf(s)
		}
	}
}

func (w *walk) ask(s *stream, at place, turn int) {
	state := at.visit.want(at.chunk)
	state.isPlanned = true
	state.plannedLength = at.span().Length
	s.unread++

	wanted := at.span().AsRead()
	wanted.Length = min(wanted.Length, at.visit.file.window(), w.pattern.memory/int64(len(w.pattern.streams)))
	w.wishes = append(w.wishes, wishesFor(at.visit.file.pagesOf(wanted), turn)...)
}

// reachedGroup is a row group, by its first chunk, and how soon it is needed.
type reachedGroup struct {
	place
	turn int
}

// reach notes the row group of a chunk. A tail counts for a file's row group if there is only one. In a pack that lies
// by column, the chunks of a row group share no request.
func (w *walk) reach(at place, turn int) {
	v := at.visit
	if v.file.isPacked() || at.chunk == tailChunk && !v.hasOneGroup() {
		return
	}

	first, _ := v.groupOf(max(at.chunk, 0))
	group := place{visit: v, chunk: first}
	if !w.isReached[group] {
		w.isReached[group] = true
		w.reached = append(w.reached, reachedGroup{place: group, turn: turn})
	}
}

// keepInStep asks for a stream's chunks in the row groups that others have reached, up to twice its depth. Threads keep
// the streams a few row groups apart, and each column would otherwise take a request of its own.
func (w *walk) keepInStep(s *stream, depth int) {
	column := s.latest.column()
	for _, group := range w.reached {
		if s.unread >= 2*depth {
			return
		}

		at, ok := group.inColumn(column)
		if ok && at.needsPlanning() {
			w.ask(s, at, group.turn)
		}
	}
}

func (g reachedGroup) inColumn(column int) (place, bool) {
	if column == tailChunk {
		return place{visit: g.visit, chunk: tailChunk}, g.visit.hasOneGroup()
	}
	_, end := g.visit.groupOf(g.chunk)
	return place{visit: g.visit, chunk: g.chunk + column}, g.chunk+column < end
}

// step returns a column's next chunk. A file that is fetched whole has only a tail.
func (w *walk) step(at place, column int) (place, bool) {
	v := at.visit
	if at.chunk != tailChunk && at.chunk+v.columns < len(v.chunks) {
		return place{visit: v, chunk: at.chunk + v.columns}, true
	}

	w.needRouteAfter(v.file)
	next := w.pattern.route.next[v.file.Number]
	if next == nil {
		return place{}, false
	}
	v = w.pattern.visitOf(next)
	if column == tailChunk || column >= min(v.columns, len(v.chunks)) {
		return place{visit: v, chunk: tailChunk}, true
	}
	return place{visit: v, chunk: column}, true
}

// needRouteAfter has the route extended, unless it is known which file follows one.
func (w *walk) needRouteAfter(f *ScanFile) {
	const batchShare = 4
	p := w.pattern
	if !p.route.knowsNext(f) && w.stoppedAt == nil && p.size < p.room {
		w.stoppedAt = f
		w.batch = max(min(p.route.batchAfter(f), int(p.room/batchShare/f.Footprint())), 1)
	}
}
