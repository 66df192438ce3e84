package blockcache

// Until streams are running, each column of a row group takes a round trip. So some are fetched on a hunch, within a
// budget that pattern.mayGuess keeps.

// A program that reads more than manyColumns of a row group most likely wants the rest.
const manyColumns = 3

// farthestHunch is how many columns away a chunk may be guessed, which bounds the work in a table of thousands.
const farthestHunch = 32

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
	longRead := v.groups[i/v.columns].longRead
	switch {
	case v.file.isPacked(): // where each guess takes a request of its own
		return longRead > manyColumns
	case v.file.window() >= fastWindow:
		return longRead > 1
	default:
		return v.nextLongIsRead(i, -1, first-1) || v.nextLongIsRead(i, 1, end)
	}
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

// guessAround guesses the other chunks of a row group, the nearest first, since each would otherwise take a round trip.
func (v *visit) guessAround(i int) (hunches []Chunk) {
	first, end := v.groupOf(i)
	for distance := 1; distance <= farthestHunch; distance++ {
		if i+distance < end {
			hunches = append(hunches, v.guess(i+distance)...)
		}
		if i-distance >= first {
			hunches = append(hunches, v.guess(i-distance)...)
		}
	}
	return hunches
}

// guessAfterTiny guesses a chunk that begins in a tiny one's page. Until its column has proved wanted that is done only once,
// since each thread of a program would make the same mistake.
func (v *visit) guessAfterTiny(i int) []Chunk {
	p := v.pattern
	column := i % v.columns
	if p.streams[column] == nil && p.triedAfterTiny[column] {
		return nil
	}
	p.triedAfterTiny[column] = true
	return v.guess(i)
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
