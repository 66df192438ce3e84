package blockcache

// This is what a read shows of the program that caused it.

// maxTailGuess is the most that a program is taken to read blindly from the end of a file.
const maxTailGuess = 512 << 10

// surePart returns what the program itself has asked for, as far as that is known. The kernel adds nothing to a read
// that follows no other. A mapped file's fault seldom makes it begin one just where a chunk does.
func (v *visit) surePart(seen sighting) Chunk {
	isSecondTry := !seen.asksAgain && v.declined.overlaps(seen.Chunk)
	if !seen.isGuess || isSecondTry {
		return seen.Chunk
	}
	followsAnother := v.runStart(seen.Offset) < seen.Offset || v.declined.at(seen.Offset-1).Length > 0
	mayBeTailGuess := !v.hasFooter && seen.end() == v.file.Size() && seen.Offset > 0
	if followsAnother || seen.followsOthers || mayBeTailGuess {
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
	isShorter := seen.end() == size && seen.Offset > v.tail().Offset+PageSize
	isRestOfDeclined := v.declined.at(seen.Offset - 1).overlaps(v.tail())
	if isShorter && !isRestOfDeclined {
		p.tailGuess = 0
	}

	firstPage := between(sure.Offset, sure.firstPageEnd())
	reachesEnd := max(sure.end(), v.declined.at(sure.Offset).end()) == size
	isMidChunk := !v.beginsChunk(firstPage) && !v.resumesChunk(firstPage)
	isNearEnd := sure.Offset < v.tail().Offset && size-sure.Offset <= maxTailGuess
	mayBeClipped := sure.Offset == 0 // the kernel's read around a fault in a short file begins there too
	if sure.Length > 0 && isNearEnd && !mayBeClipped && (reachesEnd || isMidChunk) {
		p.lengthenTails((size - sure.Offset) / PageSize * PageSize) // guesses are round numbers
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
		hunches = append(hunches, v.guessAfterTiny(end-1)...)
	}
	return hunches
}

// isShownBy reports whether a sure read shows that a chunk is wanted, whatever else its pages hold.
func (v *visit) isShownBy(sure Chunk, i int) bool {
	chunk := v.chunks[i]
	if sure.end() < chunk.end() && v.mayBeOverread(sure, i) {
		return false
	}
	if chunk.Offset >= sure.Offset {
		return sure.end() >= chunk.end() || sure.end() > chunk.firstPageEnd()
	}

	start := v.runStart(sure.Offset)
	if v.isRead(i) || isFromStart(start, chunk) || sure.Offset-start >= kernelSpill {
		return true
	}

	// One read in the middle may be a look-up by the page index. More than that is a scan that goes from header to header.
	hasHopped := v.served.overlaps(between(chunk.firstPageEnd(), start))
	return sure.end() <= chunk.end() && (hasHopped || v.pattern.isRunning(i%v.columns))
}

// mayBeOverread reports whether a read goes no further into a chunk than a reader of the tiny one before it would.
// DuckDB reads 256 bytes for the header of a page, however short that is.
func (v *visit) mayBeOverread(sure Chunk, i int) bool {
	const header = 256
	if i == 0 || v.chunks[i-1].Length >= PageSize {
		return false
	}
	return sure.end() <= between(0, v.chunks[i].Offset+header).pages().end()
}

// isFromStart reports whether reads that began at an offset have left out no more of a chunk than a first page which the
// kernel may have kept. A chunk's last page alone says nothing, since the next chunk begins there.
func isFromStart(start int64, chunk Chunk) bool {
	return start <= chunk.Offset || start == chunk.firstPageEnd() && chunk.end() > start+PageSize
}
