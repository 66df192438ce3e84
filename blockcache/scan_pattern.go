package blockcache

import "time"

// pattern is what has been learnt of one program. Scan.mu guards all of it, and is held for all its methods.
type pattern struct {
	program uint64
	// memory is the most that may be fetched ahead, however fast the link is.
	memory              int64
	lastRead            time.Time
	firstFile, lastFile uint64
	// hasMissed is set once a needed read has needed the store. Until then a guess could only add requests to a warm scan.
	hasMissed bool
	// isDue is set when there is news for the planner, and isPlanning while that runs. There is never more than one.
	isDue, isPlanning bool

	// tailGuess is how much the program reads from the end of a file, if that is more than the footer.
	tailGuess int64
	// guessed is the bytes that were fetched on a hunch, and useful those of the chunks that were read.
	guessed, useful int64
	// triedAfterTiny has the columns for which visit.guessAfterTiny has been tried.
	triedAfterTiny map[int]bool
	// streams has one for each column that has been read, and one for the tails.
	streams map[int]*stream
	// moved has the streams that have been read since they were planned, and groupCost is one row group's bytes in those that run.
	moved     map[*stream]bool
	groupCost int64
	foresight foresight

	visits map[uint64]*visit
	route  route
	// size is roughly the memory that the visits and the route take, and room the most that they may.
	size, room int64
}

// sighting is one read of a file.
type sighting struct {
	Chunk
	// missing has the parts of it that are not cached.
	missing []Chunk
	// isGuess and asksAgain are as in caller.Caller. On a local disk, whatever is asked for is simply read.
	isGuess, asksAgain bool
	// followsOthers is set if the read may be declined, and another program has read what comes just before it.
	// The kernel leaves that out of this one's reads.
	followsOthers bool
}

// advice is what to do about a read.
type advice struct {
	// fetch has the ranges of the file that the program is about to wait for, the most urgent first.
	fetch   []Chunk
	decline bool
	// withNextFiles is set if those ranges are to bring along what follows them in a pack.
	withNextFiles bool
}

func newPattern(memory int64) *pattern {
	p := &pattern{memory: memory, triedAfterTiny: map[int]bool{}, streams: map[int]*stream{}, moved: map[*stream]bool{}}
	p.forgetFiles()
	return p
}

// limitSize leaves room for a few files like one, however large its layout is.
func (p *pattern) limitSize(room int64, f *ScanFile) {
	const fewFiles = 16
	p.room = max(room, fewFiles*f.Footprint())
	if p.size > p.room {
		p.forgetFiles()
	}
}

func (p *pattern) forgetFiles() {
	p.visits = map[uint64]*visit{}
	p.route = newRoute()
	p.size = 0
	for _, s := range p.streams {
		s.unread = 0
	}
}

// isWarm reports whether the caches have had all that the program has read so far. Only a sure read then goes to the store,
// since the kernel's guesses can come out of order, and so look like the program's own reads.
func (p *pattern) isWarm() bool { return p.useful > 0 && !p.hasMissed }

// goesOnWith reports whether the program has read only the file before another, as in a shell's loop that starts a process for each.
func (p *pattern) goesOnWith(f *ScanFile) bool {
	next := p.route.next[p.lastFile]
	return p.firstFile == p.lastFile && next != nil && next.Number == f.Number
}

func (p *pattern) visitOf(f *ScanFile) *visit {
	v := p.visits[f.Number]
	if v == nil {
		v = newVisit(p, f)
		p.visits[f.Number] = v
		p.size += f.Footprint()
	}
	return v
}

// learn takes in one read.
func (p *pattern) learn(f *ScanFile, seen sighting) advice {
	if v := p.visits[f.Number]; v != nil && v.isRevisited(seen) {
		p.forgetFiles()
	}
	p.lastRead = time.Now()
	p.lastFile = f.Number

	advised := p.visitOf(f).learn(seen)
	if !p.hasMissed {
		advised.fetch = nil
	}
	advised.withNextFiles = f.isPacked() && p.useful < packedAlong*f.Size()
	return advised
}

// lengthenTails raises tailGuess. The tails that were fetched ahead are then too short, so their stream begins afresh.
func (p *pattern) lengthenTails(guess int64) {
	p.tailGuess = max(guess, p.tailGuess+PageSize)
	if tails := p.streams[tailChunk]; tails != nil {
		tails.unread = 0
		tails.rest = 0
	}
}

// mayGuess reports whether so many bytes may be fetched on a hunch, and if so counts them.
func (p *pattern) mayGuess(f *ScanFile, bytes int64) bool {
	const usefulShare = 16
	if p.guessed+bytes > f.window()/2+p.useful/usefulShare {
		return false
	}
	p.guessed += bytes
	return true
}
