package blockcache

import (
	"slices"
	"time"
)

// A visit has to tell what a program wants from what the kernel adds. The kernel reads whole pages, reads on past a
// program's reads, and reads on both sides of a fault in a mapped file. All that would often double the bytes.
//
// So a read of several pages counts only as a guess. If it has uncached bytes that nothing shows to be wanted, it is
// declined, and the kernel then asks for the pages that the program needs, one by one. Those reads are sure signs, and
// the first page of a chunk brings all of it.

const (
	// kernelSpill is how far the kernel may read on past what a program asked for.
	kernelSpill = 256 << 10
	// tailChunk stands for a file's tail, in place of the position of a chunk or a column.
	tailChunk = -1
	// stateSize is roughly the memory that one chunkState takes.
	stateSize = 64
)

// visit is what a pattern knows of one file.
type visit struct {
	pattern *pattern
	file    *ScanFile
	chunks  []Chunk
	columns int

	// states has the chunks that are wanted, or are thought to be.
	states           map[int]*chunkState
	groups           map[int]groupState
	served, declined spans
	lastRead         time.Time
	// hasFooter is set once the end of the file has been served, and isForeseen once a front has been told what follows.
	hasFooter, isForeseen bool
}

type chunkState struct {
	// isPlanned is set if a stream asked for the chunk, and isRead once the program has shown that it wants it.
	isPlanned, isRead bool
	// urgedTo is the offset up to which the chunk has been asked for on behalf of a read.
	urgedTo int64
	// plannedLength is how long it was when a stream asked for it. A tail can grow.
	plannedLength int64
}

// groupState is what is known of one row group.
type groupState struct {
	// longRead counts its chunks that have been read, apart from the tiny ones.
	longRead int
	// isInScan is set once a stream that is running has read from it.
	isInScan bool
}

func newVisit(p *pattern, f *ScanFile) *visit {
	v := &visit{pattern: p, file: f, states: map[int]*chunkState{}, groups: map[int]groupState{}}
	v.chunks, v.columns = f.layout()
	return v
}

// want returns a chunk's state, which it makes if need be.
func (v *visit) want(chunk int) *chunkState {
	state := v.states[chunk]
	if state == nil {
		state = &chunkState{}
		v.states[chunk] = state
		v.pattern.size += stateSize
	}
	return state
}

func (v *visit) isWanted(chunk int) bool { return v.states[chunk] != nil }

func (v *visit) isRead(chunk int) bool { return v.isWanted(chunk) && v.states[chunk].isRead }

// groupOf returns the first chunk of a chunk's row group, and the one after its last.
func (v *visit) groupOf(i int) (first, end int) {
	first = i - i%v.columns
	return first, min(first+v.columns, len(v.chunks))
}

func (v *visit) hasOneGroup() bool { return len(v.chunks) == v.columns }

func (v *visit) tail() Chunk { return v.file.tail(v.pattern.tailGuess) }

// isRevisited reports whether a read is of a second pass, for which what was served in the first has left the caches.
func (v *visit) isRevisited(seen sighting) bool {
	const longerThanARequest = time.Second
	return time.Since(v.lastRead) > longerThanARequest && slices.ContainsFunc(seen.missing, v.served.overlaps)
}

// learn takes in one read.
func (v *visit) learn(seen sighting) advice {
	v.lastRead = time.Now()
	mayDecline := seen.asksAgain && !v.declined.overlaps(seen.Chunk)
	if mayDecline && len(seen.missing) > 0 && v.pattern.isWarm() {
		v.declined.add(seen.Chunk)
		return advice{decline: true}
	}

	sure := v.surePart(seen)
	v.learnTailGuess(seen, sure)

	v.noteMiss(seen, sure)

	var hunches []Chunk
	if v.isOfTail(seen.Chunk) {
		v.markRead(tailChunk)
	} else {
		hunches = v.learnChunks(sure)
	}

	decline := mayDecline && !all(seen.missing, v.isWorthFetching)

	fetch := v.urge(seen)
	if decline {
		v.declined.add(seen.Chunk)
	} else {
		v.serve(seen.Chunk)
	}
	return advice{fetch: append(fetch, hunches...), decline: decline}
}

// noteMiss sees whether the program itself has come to need the store.
func (v *visit) noteMiss(seen sighting, sure Chunk) {
	isNeeded := func(c Chunk) bool { return c.overlaps(sure) || v.isWorthFetching(c) }
	if !v.pattern.hasMissed && slices.ContainsFunc(seen.missing, isNeeded) {
		v.pattern.hasMissed = true
		v.pattern.isDue = true
	}
}

func all(chunks []Chunk, holds func(Chunk) bool) bool {
	return !slices.ContainsFunc(chunks, func(c Chunk) bool { return !holds(c) })
}

// runStart returns where the served reads that lead up to an offset began.
func (v *visit) runStart(offset int64) int64 {
	run := v.served.at(offset - 1)
	if run.Length == 0 {
		return offset
	}
	return run.Offset
}

// isWorthFetching reports whether a range shares a page with something that is wanted.
func (v *visit) isWorthFetching(c Chunk) bool {
	if c.overlaps(v.tail()) {
		return true
	}
	first, end := chunksIn(v.chunks, c.pages())
	for i := first; i < end; i++ {
		if v.isWanted(i) {
			return true
		}
	}
	return false
}

// urge returns what to ask for now: the rest of all that a read touches and that is wanted.
func (v *visit) urge(seen sighting) (fetch []Chunk) {
	first, end := chunksIn(v.chunks, seen.Chunk)
	for i := first; i < end; i++ {
		if v.isWanted(i) {
			fetch = append(fetch, v.urgeChunk(i, seen.Chunk)...)
		}
	}
	if seen.overlaps(v.tail()) && !v.hasFooter {
		fetch = append(fetch, v.tail())
	}

	// The pages of a declined read come one by one. If nothing else brings them, each would take a round trip.
	declined := v.declined.at(seen.Offset)
	if declined.Length > 0 && !v.isWorthFetching(seen.Chunk) {
		fetch = append(fetch, between(seen.Offset, min(declined.end(), seen.Offset+kernelSpill)))
	}
	return fetch
}

// urgeChunk keeps ahead of a read within a chunk. Of a long one it asks for more the further the read has come.
func (v *visit) urgeChunk(i int, read Chunk) []Chunk {
	const leastAhead, growth, memoryShare = 2 << 20, 8, 4
	chunk := v.chunks[i]
	state := v.states[i]

	ahead := min(leastAhead+growth*max(read.Offset-chunk.Offset, 0), v.file.window(), v.pattern.memory/memoryShare)
	if state.urgedTo >= min(chunk.end(), read.end()+ahead*3/4) {
		return nil
	}

	rest := between(max(state.urgedTo, read.Offset), read.end()+ahead).within(chunk.AsRead())
	if v.pattern.hasMissed {
		state.urgedTo = rest.end()
	}
	return []Chunk{rest}
}

// serve notes a read that is answered. A chunk that was only thought to be wanted counts as read once reads have gone
// through it, or further into it than the kernel would have by itself.
func (v *visit) serve(read Chunk) {
	isOfTail := v.isOfTail(read)
	v.served.add(read)
	if read.end() == v.file.Size() {
		v.hasFooter = true
		v.markRead(tailChunk)
	}
	if isOfTail {
		return
	}

	run := v.served.at(read.Offset)
	first, end := chunksIn(v.chunks, read)
	for i := first; i < end; i++ {
		chunk := v.chunks[i]
		lastPage := max(chunk.pages().end()-PageSize, chunk.firstPageEnd()+1) // which the kernel may have had
		isThrough := run.end() >= min(chunk.end(), lastPage, chunk.Offset+kernelSpill+1)
		if !isFromStart(run.Offset, chunk) || !isThrough {
			continue
		}

		v.pattern.foresight.saw(i % v.columns)
		if v.isWanted(i) {
			v.markRead(i)
		}
	}
}

func (v *visit) markRead(chunk int) {
	state := v.want(chunk)
	if state.isRead {
		return
	}
	state.isRead = true
	isRunning := v.pattern.advance(place{visit: v, chunk: chunk}, state.isPlanned)
	if chunk == tailChunk {
		return
	}

	group := v.groups[chunk/v.columns]
	group.isInScan = group.isInScan || isRunning
	if v.chunks[chunk].Length >= PageSize {
		group.longRead++
	}
	v.groups[chunk/v.columns] = group
}
