package blockcache

import (
	"context"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/platform/loan"
)

// Upcoming returns, in order, up to count files that follow one in the listing that a reader is going through.
type Upcoming func(ctx context.Context, after uint64, count int) []*ScanFile

// Scan fetches ahead of the readers of one table. For each program, it learns which columns that reads, and fetches those
// in the row groups and the files that come next. How far ahead grows with how much has been read, so a glance costs little.
//
// A visit (scan_visit.go) works out from the reads of one file which of its chunks are wanted. A stream (scan_stream.go)
// follows one column from row group to row group, and the planner (scan_plan.go) asks for what lies ahead of the streams.
type Scan struct {
	cache    *Cache
	upcoming Upcoming
	account  account

	// mu guards the rest, and all that the patterns hold. The planner lets go of it before it calls upcoming.
	mu sync.Mutex
	// patterns has one for each program that has read of late, and latest is the one that read last.
	patterns map[uint64]*pattern
	latest   *pattern
}

const (
	// patternLife is how long a program must leave a table alone for its next read to be taken for a new query.
	patternLife = 3 * time.Second
	// maxPatterns bounds the programs that are told apart. Further ones share a pattern.
	maxPatterns = 64
	// What a table's patterns know of files may take this share of the memory that its blocks may. They then forget it.
	patternsShare = 8
)

// NewScan returns a scan for one table.
func (c *Cache) NewScan(upcoming Upcoming) *Scan {
	return &Scan{cache: c, upcoming: upcoming, patterns: map[uint64]*pattern{}}
}

// Traffic returns the counts so far.
func (s *Scan) Traffic() Traffic { return s.account.traffic() }

// Read is [File.Read], and asks at once for what surely follows the range. If the context's caller is only guessing,
// and part of the range is neither cached nor likely to be wanted, it fails with caller.ErrDeclined.
func (s *Scan) Read(ctx context.Context, f *ScanFile, offset, length int64) ([][]byte, error) {
	reads, err := f.lookUp(offset, length, loan.From(ctx))
	if err != nil {
		return nil, err
	}
	who := caller.From(ctx)
	seen := sighting{
		Chunk:     Chunk{Offset: offset, Length: length}.within(between(0, f.Size())),
		missing:   missingFrom(reads, offset),
		isGuess:   who.IsGuessing && f.isRemote(),
		asksAgain: who.AsksAgain && f.isRemote(),
	}

	if who.OnlyIfCached {
		return s.readIfCached(ctx, f, reads, seen)
	}

	advised := s.observe(ctx, f, seen)
	s.fetch(f, advised)
	if advised.decline {
		return nil, caller.ErrDeclined
	}
	s.cache.start(reads, &s.account)
	return s.finish(ctx, reads, seen)
}

func (s *Scan) finish(ctx context.Context, reads []pending, seen sighting) ([][]byte, error) {
	pieces, err := s.cache.finish(ctx, reads)
	if err != nil {
		return nil, err
	}
	s.account.read.Add(seen.Length)
	return pieces, nil
}

// observe learns from a read.
func (s *Scan) observe(ctx context.Context, f *ScanFile, seen sighting) advice {
	if seen.Length == 0 {
		return advice{}
	}
	program := caller.ProgramIn(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.patternOf(program, f)
	s.latest = p
	p.limitSize(s.cache.ahead.window/patternsShare/int64(len(s.patterns)), f)

	seen.followsOthers = seen.asksAgain && s.hasServedOthers(p, f, seen.Offset-1)
	advised := p.learn(f, seen)
	s.planIfDue(p)
	return advised
}

// hasServedOthers reports whether a byte of a file has gone to any program but one. The caller holds s.mu.
func (s *Scan) hasServedOthers(own *pattern, f *ScanFile, offset int64) bool {
	for _, p := range s.patterns {
		v := p.visits[f.Number]
		if p != own && v != nil && v.served.at(offset).Length > 0 {
			return true
		}
	}
	return false
}

// planIfDue starts the planner if there is news for it. The caller holds s.mu.
func (s *Scan) planIfDue(p *pattern) {
	if p.hasMissed && p.isDue && !p.isPlanning {
		p.isPlanning = s.cache.spawn(func() { s.plan(p) })
	}
}

// patternOf returns a program's pattern, which it makes if need be. The caller holds s.mu.
func (s *Scan) patternOf(program uint64, f *ScanFile) *pattern {
	if len(s.patterns) >= maxPatterns && s.patterns[program] == nil {
		program = 0
	}
	if p := s.patterns[program]; p != nil {
		return p
	}

	if len(s.patterns) == 0 {
		time.AfterFunc(patternLife, s.expire)
	}

	p := newPattern(s.cache.ahead.window)
	if s.latest != nil && s.latest.goesOnWith(f) {
		p = s.latest
		delete(s.patterns, p.program)
	}
	p.program = program
	p.firstFile = f.Number
	s.patterns[program] = p
	return p
}

// expire drops the patterns that have gone unused, and runs again for as long as any are left.
func (s *Scan) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()

	for program, p := range s.patterns {
		if time.Since(p.lastRead) >= patternLife {
			delete(s.patterns, program)
		}
	}
	if s.latest != nil && s.patterns[s.latest.program] != s.latest {
		s.latest = nil
	}
	if len(s.patterns) > 0 {
		time.AfterFunc(patternLife/4, s.expire)
	}
}

// fetch asks for ranges that a reader is about to wait for. The first request leaves at once, so that the read itself joins it.
func (s *Scan) fetch(f *ScanFile, advised advice) {
	var wishes []wish
	for turn, wanted := range advised.fetch {
		wishes = append(wishes, wishesFor(f.pagesOf(wanted), turn)...)
	}
	if advised.withNextFiles {
		for i, w := range wishes {
			wishes[i].Extent = s.cache.withNextFiles(w.Extent)
		}
	}

	requests := s.cache.ahead.requestsFor(wishes)
	var bytes int64
	for len(requests) > 0 && bytes < prefetchRequest {
		s.cache.fetchNow(requests[0], &s.account)
		bytes += requests[0].Length
		requests = requests[1:]
	}
	s.cache.ahead.addUrgent(requests, &s.account)
}

// withNextFiles lengthens an extent of a pack that has yet to be fetched, so that the same request brings the like of the next files.
func (c *Cache) withNextFiles(extent Extent) Extent {
	if !extent.isInPack() || extent.Length == 0 {
		return extent
	}
	_, end := extent.blockRange()
	if !c.isAtHand(extent.Object.block(end - 1)) {
		extent.Length = min(extent.Length*(1+packedAlong), extent.Object.source.Size-extent.Offset)
	}
	return extent
}
