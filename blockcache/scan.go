package blockcache

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// Chunk is where one column of one row group lies in a file.
type Chunk struct{ Offset, Length int64 }

// ScanFile is a Parquet file with what is known of it before it is read.
type ScanFile struct {
	*File
	// Number orders the files of a table.
	Number     uint64
	FooterSize int64
	// Chunks has Columns for each row group. Without them the file is fetched whole.
	Chunks  []Chunk
	Columns int
}

// Footprint is roughly the memory that f takes.
func (f *ScanFile) Footprint() int64 { return int64(400 + 16*len(f.Chunks) + 64*len(f.extents)) }

// Upcoming returns, in order, up to count files that follow one in the listing that a reader is going through.
type Upcoming func(ctx context.Context, after uint64, count int) []*ScanFile

// Scan fetches ahead of the readers of one table. It learns which columns they read, and fetches those
// in the row groups and the files that come next. How far ahead grows with how much they have read,
// so a glance at one file costs little.
type Scan struct {
	cache    *Cache
	upcoming Upcoming

	mu      sync.Mutex
	seen    time.Time
	running bool
	changed bool
	*pattern
}

// pattern is what has been learnt since the table was last left alone.
type pattern struct {
	// wanted is, for each column, how many bytes of its chunks are read.
	wanted map[int]int64
	// The columns are settled once a reader has been through a row group. To fetch them sooner would
	// take a request for each column, where neighbours can share one.
	learningSince time.Time
	settled       bool
	// firstRead has, until then, the chunk that was read first in each row group.
	firstRead map[chunkID]int
	// likely stands in for wanted until then: the first two columns that were read, and those between them.
	likely map[int]int64
	// missed is set once a read has needed the store. Until then a guess could only add requests to a warm scan.
	missed bool
	// file and group are where the readers are.
	file  *ScanFile
	group int
	// credit is the bytes that they have shown a use for, and touched the files that they have opened.
	credit  int64
	touched map[uint64]bool
	// runs maps where recent reads ended to where their sequence began.
	runs map[position]int64

	// The planner's own.
	queue []*ScanFile
	asked map[chunkID]int64
	ended bool
}

type position struct {
	file   uint64
	offset int64
}

type chunkID struct {
	file  uint64
	chunk int
}

const (
	// A table that nobody has read for this long is starting a new query.
	patternLife = 3 * time.Second
	whole       = 1 << 62
	// The kernel reads on past what a program asked for, by up to this much.
	kernelSpill = 256 << 10
	// The window is aheadFactor times the credit, and at least minWindow.
	aheadFactor = 32
	minWindow   = 1 << 20
	// likelyWindow bounds what a wrong guess at the columns can waste.
	likelyWindow = 16 << 20
	maxTracked   = 1 << 16
	footerChunk  = -1
)

// NewScan returns a scan for one table.
func (c *Cache) NewScan(upcoming Upcoming) *Scan { return &Scan{cache: c, upcoming: upcoming} }

// Read is [File.Read], and asks at once for what surely follows the range.
func (s *Scan) Read(ctx context.Context, f *ScanFile, offset, length int64) ([][]byte, error) {
	parts, err := s.cache.start(f.slice(offset, length))
	if err != nil {
		return nil, err
	}
	s.observe(f, offset, min(length, f.Size()-offset), slices.ContainsFunc(parts, pending.needsStore))
	return s.cache.finish(ctx, parts)
}

// guess is what one read suggests: ranges that its reader will wait for next, and ranges that can wait their turn.
type guess struct{ next, later []Extent }

func (s *Scan) observe(f *ScanFile, offset, length int64, missed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pattern == nil || time.Since(s.seen) > patternLife || len(s.touched) > maxTracked {
		s.pattern = &pattern{wanted: map[int]int64{}, touched: map[uint64]bool{}, runs: map[position]int64{}, asked: map[chunkID]int64{}, firstRead: map[chunkID]int{}}
	}
	s.seen = time.Now()
	if missed && !s.missed {
		s.missed, s.changed = true, true
	}
	if len(s.runs) > maxTracked/16 {
		clear(s.runs)
	}
	began, continues := s.runs[position{f.Number, offset}]
	if delete(s.runs, position{f.Number, offset}); !continues {
		began = offset
	}
	s.runs[position{f.Number, offset + length}] = began

	var g guess
	first := !s.touched[f.Number]
	if s.touched[f.Number] = true; first {
		head := f.head()
		g.next = f.slice(head.Offset, head.Length)
		s.credit += min(head.Length, BlockSize) + (head.Length-min(head.Length, f.FooterSize))/2
		s.moveTo(f, 0)
	}
	if len(f.Chunks) > 0 && offset < f.Size()-f.FooterSize {
		s.learn(f, offset, length, began, &g)
	}
	if !s.missed {
		return
	}
	s.cache.ahead.addFirst(g.next)
	s.cache.ahead.add(g.later)
	if s.changed && !s.running {
		s.running = s.cache.spawn(s.plan)
	}
}

// head is what any reader of a file needs: its footer, or all of it if it is small.
func (f *ScanFile) head() Chunk {
	if len(f.Chunks) == 0 {
		return Chunk{max(f.Size()-maxWholeFile, 0), min(f.Size(), maxWholeFile)}
	}
	length := min(max(f.FooterSize, f.Size()/256, 16<<10), f.FooterSize+256<<10, f.Size()) // readers guess the footer's size
	return Chunk{f.Size() - length, length}
}

const maxWholeFile = 1 << 20

func (s *Scan) moveTo(f *ScanFile, group int) {
	if s.file == nil || s.file.Number != f.Number || s.group != group {
		s.file, s.group, s.changed = f, group, true
	}
}

// learn takes a read as a sign of what is wanted only if it begins a chunk, or continues a read that did.
func (s *Scan) learn(f *ScanFile, offset, length, began int64, g *guess) {
	const page = 4096
	at := func(offset int64) int {
		return sort.Search(len(f.Chunks), func(i int) bool { return f.Chunks[i].Offset+f.Chunks[i].Length > offset })
	}
	origin := at(began + page - 1)
	if origin == len(f.Chunks) || f.Chunks[origin].Offset < began && at(began) == origin {
		return
	}
	s.credit += length
	s.settle(f, origin, g)
	end := offset + length
	for i := at(offset); i < len(f.Chunks) && f.Chunks[i].Offset < end; i++ {
		chunk, column := f.Chunks[i], i%f.Columns
		reach := end - chunk.Offset
		if i == origin || reach > kernelSpill && chunk.Length > kernelSpill {
			reach = whole
			g.next = append(g.next, f.slice(end, min(chunk.Offset+chunk.Length-end, s.cache.ahead.window/4))...)
		}
		if i >= origin && reach > s.wanted[column] {
			s.wanted[column], s.changed = reach, true
		}
		s.moveTo(f, i/f.Columns)
	}
	if run := end - began; at(end)-origin > 2 && run > 4*kernelSpill { // a plain copy, which goes through every column
		g.later = f.slice(end, min(run, s.cache.ahead.window/4))
	}
}

// settle notes a read of a chunk. Threads begin their first row groups within a round trip of each other.
func (s *Scan) settle(f *ScanFile, chunk int, g *guess) {
	if s.settled {
		return
	}
	group := chunkID{f.Number, chunk / f.Columns}
	switch first, begun := s.firstRead[group]; {
	case !begun && len(s.firstRead) == 0:
		s.firstRead[group], s.learningSince = chunk, s.seen
	case !begun:
		s.firstRead[group] = chunk
		if s.seen.Sub(s.learningSince) > s.cache.latency.usual()*3/2 {
			s.settled, s.changed = true, true
		}
	case first != chunk && first >= 0: // a second column seldom is the last, and each would take a round trip
		const near = 1 << 20
		head, tail := f.Chunks[group.chunk*f.Columns], f.Chunks[min((group.chunk+1)*f.Columns, len(f.Chunks))-1]
		from, to := max(head.Offset, f.Chunks[chunk].Offset-near), min(tail.Offset+tail.Length, f.Chunks[chunk].Offset+near)
		g.next = append(g.next, f.slice(from, to-from)...)
		s.firstRead[group] = -1
		if low, high := min(first, chunk), max(first, chunk); s.likely == nil && len(s.firstRead) > 1 && f.Chunks[high].Offset-f.Chunks[low].Offset < 2*near {
			s.likely, s.changed = map[int]int64{}, true
			for i := low; i <= high; i++ {
				s.likely[i%f.Columns] = whole
			}
		}
	}
}
