package blockcache

import "time"

const (
	// patternLife is how long a table must go unread for the next read to be taken for a new query.
	patternLife = 3 * time.Second
	// maxTracked bounds the files and the chunks that a pattern remembers, and maxRuns the runs.
	maxTracked = 1 << 16
	maxRuns    = 1 << 12
	// kernelSpill is how far the kernel may read on past what a program asked for.
	kernelSpill = 256 << 10
	// wholeChunk is the reach of a column whose chunks are read to their ends.
	wholeChunk = 1 << 62
	// nearBytes is how close two chunks must be for those between them to be worth fetching on a guess.
	nearBytes = 1 << 20
)

// reaches has, for each column that is read, how many bytes are read from the start of each of its chunks.
type reaches map[int]int64

// pattern is what has been learnt since the table was last left alone. Scan.mu guards all of it but route,
// and is held for all its methods.
type pattern struct {
	cache    *Cache
	lastRead time.Time
	// missed is set once a read has needed the store. Until then a guess could only add requests to a warm scan.
	missed bool
	// changed is set when there is something that the planner has not seen.
	changed bool

	// file and group are where the readers are.
	file  *ScanFile
	group int
	// credit decides how far to fetch ahead, which is aheadFactor times as many bytes. Readers earn it by opening
	// files and by reading chunks from their starts. One who has only opened a file with a tail of 64 KiB has about
	// that much, so 2 MiB are fetched ahead. After 1 MiB of chunks it is 34 MiB, if the cache's window allows.
	credit int64
	// opened has the files that have been read from.
	opened map[uint64]bool
	// A run is a sequence of reads, each from where the last ended. runs maps the ends of runs to their beginnings.
	runs map[position]int64

	wanted reaches
	// The wanted columns are settled once a reader has been through a row group. To fetch them sooner would
	// take a request for each column, where neighbours can share one.
	settled bool
	// Until then, begun has the row groups that have been read from since firstBegun.
	begun      map[groupID]groupStart
	firstBegun time.Time
	// likely stands in for wanted until then: the first two columns that were read, and those between them.
	likely reaches

	// route belongs to the planner, which uses it with no lock.
	route route
}

type position struct {
	file   uint64
	offset int64
}

type groupID struct {
	file  uint64
	group int
}

// groupStart has the chunk of a row group that was read first, and whether another has been.
type groupStart struct {
	first     int
	hasSecond bool
}

// guess is what one read suggests: ranges that its reader will wait for next, and ranges that can wait their turn.
type guess struct{ next, later []Extent }

func newPattern(cache *Cache) *pattern {
	return &pattern{
		cache:  cache,
		opened: map[uint64]bool{},
		runs:   map[position]int64{},
		wanted: reaches{},
		begun:  map[groupID]groupStart{},
		route:  route{asked: map[chunkID]int64{}},
	}
}

func (p *pattern) isStale() bool {
	return time.Since(p.lastRead) > patternLife || len(p.opened) > maxTracked
}

// learn takes in one read.
func (p *pattern) learn(f *ScanFile, offset, length int64, missed bool) guess {
	p.lastRead = time.Now()
	if missed && !p.missed {
		p.missed = true
		p.changed = true
	}
	runStart := p.extendRun(f, offset, length)

	var g guess
	if !p.opened[f.Number] {
		p.open(f, &g)
	}
	isInBody := offset < f.Size()-f.FooterSize
	if isInBody && len(f.Chunks) > 0 {
		p.learnColumns(f, offset, length, runStart, &g)
	}
	return g
}

// extendRun returns where the run that a read belongs to began.
func (p *pattern) extendRun(f *ScanFile, offset, length int64) (runStart int64) {
	if len(p.runs) > maxRuns {
		clear(p.runs)
	}

	here := position{file: f.Number, offset: offset}
	runStart, continues := p.runs[here]
	if !continues {
		runStart = offset
	}
	delete(p.runs, here)
	p.runs[position{file: f.Number, offset: offset + length}] = runStart
	return runStart
}

// open notes the first read of a file. That earns credit for up to a block, and for half of what the tail has besides the footer.
func (p *pattern) open(f *ScanFile, g *guess) {
	p.opened[f.Number] = true
	p.moveTo(f, 0)

	tail := f.tail()
	g.next = f.slice(tail.Offset, tail.Length)
	beforeFooter := max(tail.Length-f.FooterSize, 0)
	p.credit += min(tail.Length, BlockSize) + beforeFooter/2
}

func (p *pattern) moveTo(f *ScanFile, group int) {
	isThere := p.file != nil && p.file.Number == f.Number && p.group == group
	if isThere {
		return
	}
	p.file = f
	p.group = group
	p.changed = true
}

// learnColumns takes a read as a sign of what is wanted only if its run began at the start of a chunk.
func (p *pattern) learnColumns(f *ScanFile, offset, length, runStart int64, g *guess) {
	origin, beganChunk := f.chunkBegunAt(runStart)
	if !beganChunk {
		return
	}
	p.credit += length
	if !p.settled {
		p.settle(f, origin, g)
	}

	end := offset + length
	longest := p.cache.ahead.longestRange()
	for i := f.chunkAt(offset); i < len(f.Chunks) && f.Chunks[i].Offset < end; i++ {
		chunk := f.Chunks[i]
		reach := end - chunk.Offset
		isMoreThanSpill := min(reach, chunk.Length) > kernelSpill
		if i == origin || isMoreThanSpill { // the program itself is reading this chunk
			reach = wholeChunk
			g.next = append(g.next, f.slice(end, min(chunk.end()-end, longest))...)
		}

		column := i % f.Columns
		if i >= origin && reach > p.wanted[column] {
			p.wanted[column] = reach
			p.changed = true
		}
		p.moveTo(f, i/f.Columns)
	}

	// A plain copy goes through every column, so it will read as far again.
	runLength := end - runStart
	isCopy := f.chunkAt(end)-origin > 2 && runLength > 4*kernelSpill
	if isCopy {
		g.later = f.slice(end, min(runLength, longest))
	}
}

// settle notes a read of a chunk while the wanted columns are not yet known.
func (p *pattern) settle(f *ScanFile, chunk int, g *guess) {
	id := groupID{file: f.Number, group: chunk / f.Columns}
	start, isBegun := p.begun[id]
	if !isBegun {
		p.beginGroup(id, chunk)
		return
	}
	if start.hasSecond || start.first == chunk {
		return
	}

	// A second column is seldom the last, and each would take a round trip.
	p.begun[id] = groupStart{first: start.first, hasSecond: true}
	g.next = append(g.next, f.around(chunk, nearBytes)...)

	hasSeveralReaders := len(p.begun) > 1
	if p.likely == nil && hasSeveralReaders {
		p.guessColumns(f, min(start.first, chunk), max(start.first, chunk))
	}
}

// beginGroup notes the first read of a row group, and settles the columns if a reader seems to have finished another.
//
// Reads do not say which thread made them, so their times must tell. Suppose that a round trip takes 20 ms, and that
// four threads begin row groups 0 to 3 in the first 5 ms. None can have finished yet, since each waits for the store.
// A row group that is begun after more than 30 ms, one and a half round trips, is taken for a thread moving on to its
// next. That thread has then read every column that the query wants.
func (p *pattern) beginGroup(id groupID, chunk int) {
	if len(p.begun) == 0 {
		p.firstBegun = p.lastRead
	}
	p.begun[id] = groupStart{first: chunk}

	isLater := p.lastRead.Sub(p.firstBegun) > p.cache.latency.usual()*3/2
	if isLater {
		p.settled = true
		p.changed = true
	}
}

// guessColumns takes the columns of two chunks and of those between them as likely, unless they are far apart.
func (p *pattern) guessColumns(f *ScanFile, low, high int) {
	if f.Chunks[high].Offset-f.Chunks[low].Offset >= 2*nearBytes {
		return
	}

	p.likely = reaches{}
	for chunk := low; chunk <= high; chunk++ {
		p.likely[chunk%f.Columns] = wholeChunk
	}
	p.changed = true
}
