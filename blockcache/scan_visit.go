package blockcache

import "slices"

// A visit has to tell what a program wants from what the kernel adds. The kernel reads whole pages, reads on past a
// program's reads, and reads on both sides of a fault in a mapped file. All that would often double the bytes.
//
// So a read of several pages counts only as a guess. If it has uncached bytes that nothing shows to be wanted, it is
// declined, and the kernel then asks for the pages that the program needs, one by one. Those reads are sure signs, and
// the first page of a chunk brings all of it.

const (
	// kernelSpill is how far the kernel may read on past what a program asked for.
	kernelSpill = 256 << 10
	// maxTailGuess is the most that a program is taken to read blindly from the end of a file.
	maxTailGuess = 512 << 10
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
	served, declined spans
	// hasFooter is set once the end of the file has been served, and isForeseen once a front has been told what follows.
	hasFooter, isForeseen bool
}

type chunkState struct {
	// isPlanned is set if a stream asked for the chunk, and isRead once the program has shown that it wants it.
	isPlanned, isRead bool
	// urgedTo is the offset up to which the chunk has been asked for on behalf of a read.
	urgedTo int64
}

func newVisit(p *pattern, f *ScanFile) *visit {
	v := &visit{pattern: p, file: f, states: map[int]*chunkState{}}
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

func (v *visit) tail() Chunk { return v.file.tail(v.pattern.tailGuess) }

// learn takes in one read.
func (v *visit) learn(seen sighting) advice {
	sure := v.surePart(seen)
	v.learnTailGuess(seen, sure)

	v.noteMiss(seen, sure)

	var hunches []Chunk
	if v.isOfTail(seen.Chunk) {
		v.markRead(tailChunk)
	} else {
		hunches = v.learnChunks(sure)
	}

	mayDecline := seen.asksAgain && !v.declined.overlaps(seen.Chunk)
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

// surePart returns what the program itself has asked for, as far as that is known. The kernel adds nothing to a read
// that follows no other. A mapped file's fault seldom makes it begin one just where a chunk does.
func (v *visit) surePart(seen sighting) Chunk {
	isSecondTry := !seen.asksAgain && v.declined.overlaps(seen.Chunk)
	if !seen.isGuess || isSecondTry {
		return seen.Chunk
	}
	followsAnother := v.runStart(seen.Offset) < seen.Offset || v.declined.at(seen.Offset-1).Length > 0
	mayBeTailGuess := !v.hasFooter && seen.end() == v.file.Size() && seen.Offset > 0
	if followsAnother || mayBeTailGuess {
		return Chunk{}
	}

	firstPage := between(seen.Offset, seen.firstPageEnd())
	switch {
	case seen.Length > PageSize && v.isInWantedChunk(seen.Offset-1): // it may have overtaken the read before it
		return Chunk{}
	case v.beginsChunk(firstPage):
		return seen.Chunk
	case v.resumesChunk(firstPage):
		return firstPage
	default:
		return Chunk{}
	}
}

func (v *visit) isInWantedChunk(offset int64) bool {
	first, end := chunksIn(v.chunks, Chunk{Offset: offset, Length: 1})
	return first < end && v.isWanted(first)
}

func (v *visit) beginsChunk(page Chunk) bool {
	first, end := chunksIn(v.chunks, page)
	return first < end && v.chunks[end-1].Offset >= page.Offset
}

// resumesChunk reports whether a page is a chunk's second, and not its last. The kernel may have kept the first.
func (v *visit) resumesChunk(page Chunk) bool {
	first, end := chunksIn(v.chunks, page)
	return first < end && v.chunks[first].Offset < page.Offset && isFromStart(page.Offset, v.chunks[first])
}

// learnTailGuess follows how much a program reads from the end of a file before it knows the footer's size.
func (v *visit) learnTailGuess(seen sighting, sure Chunk) {
	if len(v.served) > 0 {
		return
	}
	p := v.pattern
	size := v.file.Size()
	if seen.Offset > v.tail().Offset+PageSize && seen.end() == size && !v.declined.at(seen.Offset-1).overlaps(v.tail()) {
		p.tailGuess = 0
	}

	firstPage := between(sure.Offset, sure.firstPageEnd())
	reachesEnd := max(sure.end(), v.declined.at(sure.Offset).end()) == size
	isMidChunk := !v.beginsChunk(firstPage) && !v.resumesChunk(firstPage)
	isNearEnd := sure.Offset < v.tail().Offset && size-sure.Offset <= maxTailGuess
	if sure.Length > 0 && isNearEnd && (reachesEnd || isMidChunk) {
		p.tailGuess = max((size-sure.Offset)/PageSize*PageSize, p.tailGuess+PageSize) // guesses are round numbers
	}
}

// isOfTail reports whether a read is part of the reading of the footer, and so says nothing of columns.
func (v *visit) isOfTail(read Chunk) bool {
	if v.hasFooter {
		return read.Offset >= v.file.footer().pages().Offset
	}
	return read.Offset >= v.tail().Offset
}

// learnChunks marks the chunks that a sure read shows to be wanted, and returns others that may be.
func (v *visit) learnChunks(sure Chunk) (hunches []Chunk) {
	if sure.Length == 0 {
		return nil
	}

	var hasTiny, hasLong bool
	first, end := chunksIn(v.chunks, sure)
	for i := first; i < end; i++ {
		isOnlyReason := i == end-1 && !hasTiny && !hasLong && v.chunks[i].Offset >= sure.Offset
		if !isOnlyReason && !v.isShownBy(sure, i) {
			continue
		}
		isTiny := v.chunks[i].Offset >= sure.Offset && v.chunks[i].end() <= sure.firstPageEnd()
		hasTiny = hasTiny || isTiny
		hasLong = hasLong || !isTiny

		isSurprise := !v.isWanted(i)
		v.markRead(i)
		if isSurprise && v.suggestsMore(i) {
			hunches = append(hunches, v.guessAround(i)...)
		}
	}

	// A page with a whole tiny chunk and the start of a long one may have been read for either.
	if hasTiny && !hasLong {
		hunches = append(hunches, v.guess(end-1)...)
	}
	return hunches
}

// isShownBy reports whether a sure read shows that a chunk is wanted, whatever else its pages hold.
func (v *visit) isShownBy(sure Chunk, i int) bool {
	chunk := v.chunks[i]
	if chunk.Offset >= sure.Offset {
		return sure.end() >= chunk.end() || sure.end() > chunk.firstPageEnd()
	}

	start := v.runStart(sure.Offset)
	return v.isRead(i) || isFromStart(start, chunk) || sure.Offset-start >= kernelSpill
}

// isFromStart reports whether reads that began at an offset have left out no more of a chunk than a first page which the
// kernel may have kept. A chunk's last page alone says nothing, since the next chunk begins there.
func isFromStart(start int64, chunk Chunk) bool {
	return start <= chunk.Offset || start == chunk.firstPageEnd() && chunk.end() > start+PageSize
}

// suggestsMore reports whether a chunk is read as a copy of the file, or a scan of many columns, would read it.
// On a fast link any second column is reason enough.
func (v *visit) suggestsMore(i int) bool {
	if i == 0 && !v.hasFooter {
		return true
	}
	if v.chunks[i].Length < PageSize {
		return false
	}

	first, end := v.groupOf(i)
	if v.file.window() >= fastWindow {
		return v.hasReadOther(i, first, end)
	}
	return v.nextLongIsRead(i, -1, first-1) || v.nextLongIsRead(i, 1, end)
}

func (v *visit) hasReadOther(than, first, end int) bool {
	for i := first; i < end; i++ {
		if i != than && v.isRead(i) {
			return true
		}
	}
	return false
}

// nextLongIsRead looks from a chunk, in one direction, for the first that is not tiny.
func (v *visit) nextLongIsRead(from, step, stop int) bool {
	for i := from + step; i != stop; i += step {
		if v.chunks[i].Length >= PageSize {
			return v.isRead(i)
		}
	}
	return false
}

// groupOf returns the first chunk of a chunk's row group, and the one after its last.
func (v *visit) groupOf(i int) (first, end int) {
	first = i - i%v.columns
	return first, min(first+v.columns, len(v.chunks))
}

// guessAround guesses the other chunks of a row group, the nearest first, since each would otherwise take a round trip.
func (v *visit) guessAround(i int) (hunches []Chunk) {
	first, end := v.groupOf(i)
	for distance := 1; distance < v.columns; distance++ {
		if i+distance < end {
			hunches = append(hunches, v.guess(i+distance)...)
		}
		if i-distance >= first {
			hunches = append(hunches, v.guess(i-distance)...)
		}
	}
	return hunches
}

// guess returns a chunk, unless it has been asked for or would cost too much.
func (v *visit) guess(i int) []Chunk {
	if v.isWanted(i) || !v.pattern.hasMissed {
		return nil
	}
	isAllowed := v.pattern.mayGuess(v.file, v.chunks[i].Length)
	if !isAllowed {
		return nil
	}

	v.want(i)
	return []Chunk{v.chunks[i].AsRead()}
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
	if state.urgedTo >= min(chunk.end(), read.end()+ahead/2) {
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
	start := v.runStart(read.Offset)
	isOfTail := v.isOfTail(read)
	v.served.add(read)
	if read.end() == v.file.Size() {
		v.hasFooter = true
		v.markRead(tailChunk)
	}
	if isOfTail {
		return
	}

	first, end := chunksIn(v.chunks, read)
	for i := first; i < end; i++ {
		chunk := v.chunks[i]
		lastPage := max(chunk.pages().end()-PageSize, chunk.firstPageEnd()+1) // which the kernel may have had
		isThrough := read.end() >= min(chunk.end(), lastPage, chunk.Offset+kernelSpill+1)
		if !isFromStart(start, chunk) || !isThrough {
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
	v.pattern.advance(place{visit: v, chunk: chunk}, state.isPlanned)
}
