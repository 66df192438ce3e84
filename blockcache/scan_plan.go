package blockcache

import (
	"maps"
	"slices"
)

const (
	// The window is how many bytes are fetched ahead of the readers: aheadFactor times their credit, and at least minWindow.
	aheadFactor = 32
	minWindow   = 1 << 20
	// likelyWindow bounds what a wrong guess at the columns can waste.
	likelyWindow = 16 << 20
	// minChunkCost is how much of the window even the smallest chunk takes.
	minChunkCost = BlockSize / 4
	// maxFarEnd bounds the part of the window that may wait; see walk.farEnd.
	maxFarEnd = 4 * prefetchRequest

	// fileBatch is how many upcoming files are asked for at once, and maxFilesAhead how many a window may have.
	fileBatch     = 256
	maxFilesAhead = 4096
)

// route is what the planner knows of the files around the readers. Only the planner uses it, so it needs no lock.
type route struct {
	files []*ScanFile
	// ended is set if the listing has no file after those.
	ended bool
	// asked has, for each chunk, how many of its bytes have been queued.
	asked map[chunkID]int64
}

type chunkID struct {
	file  uint64
	chunk int
}

// tailChunk stands in a chunkID for a file's tail.
const tailChunk = -1

// seek returns a file's place in the route, which begins anew if it lacks the file.
func (r *route) seek(file *ScanFile) int {
	at := slices.IndexFunc(r.files, func(f *ScanFile) bool { return f.Number == file.Number })
	if at < 0 {
		r.files = []*ScanFile{file}
		r.ended = false
		return 0
	}

	// Some files are kept behind the readers, whose threads do not move in step.
	if at > 2*fileBatch {
		r.files = slices.Clone(r.files[at-fileBatch:])
		return fileBatch
	}
	return at
}

// plan is the planner. It asks for what lies in the window ahead of the readers, until they stop moving.
func (s *Scan) plan() {
	for {
		w, ok := s.nextWalkOrRetire()
		if !ok {
			return
		}
		w.run()
	}
}

// nextWalkOrRetire copies what a walk needs from the pattern. If there is no news, it counts the planner out while
// it still holds s.mu, so that the next change starts another.
func (s *Scan) nextWalkOrRetire() (walk, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.pattern
	if !p.changed || s.cache.isClosed() {
		s.planning = false
		return walk{}, false
	}
	p.changed = false

	w := walk{cache: s.cache, upcoming: s.upcoming, route: &p.route, file: p.file, group: p.group}
	w.window = min(max(p.credit*aheadFactor, minWindow), s.cache.ahead.window)
	if p.settled {
		w.wanted = maps.Clone(p.wanted)
	} else {
		w.wanted = p.likely // which never changes once it is made
		w.window = min(w.window, likelyWindow)
	}
	w.farEnd = min(w.window/4, maxFarEnd)
	return w, true
}

// walk is one pass of the planner over the window. It holds no lock.
type walk struct {
	cache    *Cache
	upcoming Upcoming
	route    *route

	// file and group are where the window begins.
	file   *ScanFile
	group  int
	wanted reaches
	// window is the bytes that are left of it.
	window int64
	// farEnd is the last bytes of the window. They are asked for only along with something nearer, so that the readers'
	// small steps add up, and neighbours can share requests. It becomes zero once something is asked for.
	farEnd int64
	// extents are yet to be handed to the prefetcher.
	extents []Extent
}

func (w *walk) run() {
	if len(w.route.asked) > maxTracked {
		clear(w.route.asked)
	}

	start := w.route.seek(w.file)
	group := w.group
	for i := start; i < start+maxFilesAhead && w.window > 0; i++ {
		if i == len(w.route.files) && !w.route.ended {
			w.extendRoute()
		}
		if i == len(w.route.files) {
			break
		}

		f := w.route.files[i]
		w.ask(f, tailChunk, f.tail())
		w.askColumns(f, group)
		group = 0
	}
	w.flush()
}

func (w *walk) flush() {
	w.cache.ahead.add(w.extents)
	w.extents = nil
}

func (w *walk) extendRoute() {
	w.flush() // since the listing may have to wait for the store

	last := w.route.files[len(w.route.files)-1]
	more := w.upcoming(w.cache.background, last.Number, fileBatch)
	w.route.files = append(w.route.files, more...)
	w.route.ended = len(more) < fileBatch
}

// askColumns asks for the wanted columns of a file, from a row group on.
func (w *walk) askColumns(f *ScanFile, group int) {
	if len(w.wanted) == 0 {
		return
	}

	// stretch is the bytes of the whole chunks that have just been passed, with no gap between them.
	var stretch, spillEnd int64
	for index := group * f.Columns; index < len(f.Chunks); index++ {
		// A stretch may overrun the window a little, since to cut it in two would take two requests.
		mayOverrun := stretch != 0 && w.window >= -prefetchRequest
		if w.window <= 0 && !mayOverrun {
			return
		}

		chunk := f.Chunks[index]
		reach := max(w.wanted[index%f.Columns], spillEnd-chunk.Offset)
		if reach < chunk.Length {
			stretch = 0
		} else {
			stretch += chunk.Length
		}

		// After a long stretch the kernel's spill is fetched in full. To learn its reach bit by bit would
		// cost a further request in every row group, each time.
		if reach == wholeChunk && stretch >= 2*kernelSpill {
			spillEnd = chunk.end() + kernelSpill
		}

		if reach > 0 {
			chunk.Length = min(chunk.Length, reach, w.cache.ahead.longestRange())
			w.ask(f, index, chunk)
		}
	}
}

// ask counts the start of a chunk against the window, and asks for it unless an earlier walk has.
func (w *walk) ask(f *ScanFile, index int, chunk Chunk) {
	isFar := w.farEnd > 0 && w.window < w.farEnd
	w.window -= max(chunk.Length, minChunkCost)

	id := chunkID{file: f.Number, chunk: index}
	isAsked := w.route.asked[id] >= chunk.Length
	if isAsked || isFar {
		return
	}

	w.farEnd = 0
	w.route.asked[id] = chunk.Length
	w.extents = append(w.extents, f.slice(chunk.Offset, chunk.Length)...)
}
