package blockcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/platform/caller"
)

// The tests of scans run whole queries on a slow link, in fake time, through a model of the kernel's page cache.
const (
	scanLatency   = 30 * time.Millisecond
	scanBandwidth = 25e6
	scanFooter    = 1500
)

// shape is that of a table whose row groups all have chunks of the same lengths.
type shape struct {
	files, groups int
	chunks        []int64
}

var (
	smallFiles = shape{files: 120, groups: 1, chunks: []int64{24_000, 37_000, 60, 24_000, 48_000, 30_000, 97_000}}
	largeFiles = shape{files: 4, groups: 8, chunks: []int64{300_000, 100, 500_000, 120_000, 400_000}}
)

// bytesOf is the length of some columns in all the table.
func (s shape) bytesOf(columns ...int) (total int64) {
	for _, column := range columns {
		total += s.chunks[column] * int64(s.files*s.groups)
	}
	return total
}

// mounted is a table under a kernel.
type mounted struct {
	*fixture
	cache *Cache
	scan  *Scan
	files []*ScanFile
	// pages is the kernel's cache. It has false for a page whose read was declined.
	pages map[pageID]bool
	// fills is set if the kernel is handed what is foreseen.
	fills           bool
	reads, declined int
	start           time.Time
}

type pageID struct {
	file uint64
	page int64
}

func withTable(t *testing.T, s shape, test func(m *mounted)) {
	inFakeTime(t, func(f *fixture) {
		m := &mounted{fixture: f, cache: f.open("", 0)}
		for number := range s.files {
			m.files = append(m.files, m.newFile(uint64(number), s))
		}
		f.backend.slowDown(scanLatency, scanBandwidth)
		m.remount()

		test(m)
		time.Sleep(time.Minute) // for what is still being fetched
	})
}

func (m *mounted) newFile(number uint64, s shape) *ScanFile {
	file := &ScanFile{Number: number, FooterSize: scanFooter, Columns: len(s.chunks)}
	offset := int64(len("PAR1"))
	for _, length := range slices.Repeat(s.chunks, s.groups) {
		file.Chunks = append(file.Chunks, Chunk{Offset: offset, Length: length})
		offset += length
	}

	size := offset + scanFooter
	file.File = m.cache.NewFile([]Extent{m.objectInBlocks(fmt.Sprint(number), size, FineBlockSize(size)).whole()})
	return file
}

// remount keeps the block cache, and nothing else.
func (m *mounted) remount() {
	m.scan = m.cache.NewScan(func(_ context.Context, after uint64, count int) []*ScanFile {
		following := m.files[after+1:]
		return following[:min(count, len(following))]
	})
	m.pages = map[pageID]bool{}
	m.reads, m.declined = 0, 0
	m.start = time.Now()
}

func (m *mounted) roundTrips() int { return int(time.Since(m.start) / scanLatency) }

// fetched waits for the requests that are under way.
func (m *mounted) fetched() int64 {
	time.Sleep(time.Second)
	return m.scan.Traffic().Fetched
}

// streamsOf returns a copy of a program's streams.
func (m *mounted) streamsOf(program uint64) map[int]stream {
	m.scan.mu.Lock()
	defer m.scan.mu.Unlock()

	streams := map[int]stream{}
	for column, s := range m.scan.patterns[program].streams {
		streams[column] = *s
	}
	return streams
}

func (m *mounted) atMost(what string, got, most int64) {
	m.Helper()
	if got > most {
		m.Errorf("%s: %d, which is over %d", what, got, most)
	}
}

// ask is one request of the kernel's, for whole pages. It reports whether that was served.
func (m *mounted) ask(program uint64, f *ScanFile, pages Chunk) bool {
	who := caller.Caller{Program: func() uint64 { return program }, IsGuessing: true, AsksAgain: pages.Length > PageSize}
	ctx := caller.With(m.Context(), who)
	m.reads++

	pieces, err := m.scan.Read(ctx, f, pages.Offset, pages.Length)
	if errors.Is(err, caller.ErrDeclined) && who.AsksAgain {
		m.declined++
		m.setPages(f, pages, false)
		return false
	}
	m.keep(f, pages.Offset, pieces, err)

	if m.fills {
		who = caller.Caller{Program: who.Program, OnlyIfCached: true}
		for _, next := range m.scan.Foresee(ctx, f, pages) {
			pieces, err := m.scan.Read(caller.With(ctx, who), f, next.Offset, next.Length)
			m.keep(f, next.Offset, pieces, err)
		}
	}
	time.Sleep(time.Microsecond) // which lets the planner finish first
	return true
}

// keep checks the bytes of a read, and puts them in the kernel's cache.
func (m *mounted) keep(f *ScanFile, offset int64, pieces [][]byte, err error) {
	m.check(err)
	data := slices.Concat(pieces...)
	if !bytes.HasPrefix(m.data[f.extents[0].Object][offset:], data) {
		m.Fatalf("file %d has the wrong bytes at %d", f.Number, offset)
	}
	m.setPages(f, Chunk{Offset: offset, Length: int64(len(data))}, true)
}

func (m *mounted) setPages(f *ScanFile, c Chunk, isGood bool) {
	first, end := unitsOf(c.Offset, c.Length, PageSize)
	for page := first; page < end; page++ {
		m.pages[pageID{f.Number, page}] = isGood
	}
}

// pread reads a range as the kernel does: with some bytes more, in requests of up to 32 pages, and again by the page what was declined.
func (m *mounted) pread(program uint64, f *ScanFile, wanted Chunk, spill int64) {
	_, last := unitsOf(0, min(wanted.end()+spill, f.Size()), PageSize)
	first, end := unitsOf(wanted.Offset, wanted.Length, PageSize)
	isAsked := func(page int64) bool {
		_, isAsked := m.pages[pageID{f.Number, page}]
		return isAsked
	}

	for page := first; page < end; page++ {
		if !isAsked(page) {
			stop := page + 1
			for stop < min(page+32, last) && !isAsked(stop) {
				stop++
			}
			m.ask(program, f, between(page*PageSize, stop*PageSize))
		}
		if !m.pages[pageID{f.Number, page}] {
			m.ask(program, f, Chunk{Offset: page * PageSize, Length: PageSize})
		}
	}
}

// faultAtEnd touches the last page of a mapped file, as Polars does. The kernel asks for the pages before it too.
func (m *mounted) faultAtEnd(program uint64, f *ScanFile) {
	const around = 8 * PageSize
	last := between(f.Size()-1, f.Size()).pages()
	isServed := m.ask(program, f, between(max(last.Offset-around, 0), last.end()))
	if !isServed {
		m.ask(program, f, last)
	}
	m.pread(program, f, f.footer(), 0)
}

// readFile reads as DuckDB does: the footer's length, the footer, and for each chunk a header and then the rest, after which the kernel reads on.
func (m *mounted) readFile(program uint64, f *ScanFile, columns ...int) {
	m.pread(program, f, between(f.Size()-8, f.Size()), 0)
	m.pread(program, f, f.footer(), 0)
	for group := range slices.Chunk(f.Chunks, f.Columns) {
		for _, column := range columns {
			chunk := group[column]
			m.pread(program, f, Chunk{Offset: chunk.Offset, Length: 20}, 0)
			m.pread(program, f, chunk, BlockSize)
		}
	}
}

func (m *mounted) readAll(program uint64, columns ...int) {
	for _, f := range m.files {
		m.readFile(program, f, columns...)
	}
}
