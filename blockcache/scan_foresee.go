package blockcache

import (
	"context"

	"github.com/rlfs/rlfs/internal/platform/caller"
)

// A program makes a dozen short reads of a small file, and each is a round trip through the kernel. So when it reads a
// footer, a front may hand the kernel at once the chunks that it is expected to read next. The scan then no longer sees
// those reads, so every few files one is left out, as a probe of what the program still wants.

const (
	// maxForeseen bounds the files of which this is done. A larger one has few reads for its bytes.
	maxForeseen = 1 << 20
	// probeEvery is how many files there are for each probe, and a column is foreseen until it is absent from so many probes.
	probeEvery  = 12
	staleProbes = 2
	// firstProbes is how many times a column must be read before it is foreseen.
	firstProbes = 4
)

// foresight is what a pattern has seen the kernel ask for, whether or not the program wanted it.
type foresight struct {
	// probes counts the files that were left out, and sinceProbe the others since the last of those.
	probes, sinceProbe int
	columns            map[int]sightings
}

type sightings struct{ count, lastProbe int }

func (f *foresight) saw(column int) {
	if f.columns == nil {
		f.columns = map[int]sightings{}
	}
	f.columns[column] = sightings{count: f.columns[column].count + 1, lastProbe: f.probes}
}

func (f *foresight) expects(column int) bool {
	seen := f.columns[column]
	return seen.count >= firstProbes && f.probes-seen.lastProbe <= staleProbes
}

// Foresee returns, in whole pages, what the context's caller will most likely read next, if it has just read a file's
// end, and nothing else of it. A front should read those ranges with caller.Caller.OnlyIfCached. It is plumbing.
func (s *Scan) Foresee(ctx context.Context, f *ScanFile, read Chunk) []Chunk {
	if read.end() < f.Size() {
		return nil
	}
	program := caller.ProgramIn(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()

	p := s.patterns[program]
	if p == nil || p.visits[f.Number] == nil {
		return nil
	}
	return p.visits[f.Number].foresee()
}

func (v *visit) foresee() []Chunk {
	if !v.hasFooter || len(v.served) != 1 || v.isForeseen {
		return nil
	}
	v.isForeseen = true

	expected := spans{v.file.footer().pages()}
	if v.file.Size() <= maxForeseen {
		v.addExpected(&expected)
	}

	var ranges []Chunk
	unread := between(0, v.served[0].Offset)
	for _, pages := range expected {
		if pages.overlaps(unread) {
			ranges = append(ranges, pages.within(unread).within(between(v.file.Size()-maxForeseen, v.file.Size()).pages()))
		}
	}
	return ranges
}

// addExpected adds the chunks of the expected columns, unless the file is to be a probe.
func (v *visit) addExpected(expected *spans) {
	known := &v.pattern.foresight
	var chunks []Chunk
	for i, chunk := range v.chunks {
		if known.expects(i % v.columns) {
			chunks = append(chunks, chunk)
		}
	}

	known.sinceProbe++
	if len(chunks) == 0 || known.sinceProbe == probeEvery {
		known.probes++
		known.sinceProbe = 0
		return
	}
	for _, chunk := range chunks {
		expected.add(chunk.pages())
	}
}

// readIfCached is Read for a range that was foreseen, up to the first page that is not cached. The program has not asked
// for it, so it shows nothing new.
func (s *Scan) readIfCached(ctx context.Context, f *ScanFile, reads []pending, seen sighting) ([][]byte, error) {
	if len(seen.missing) > 0 {
		cached := between(seen.Offset, seen.missing[0].pages().Offset)
		return s.Read(ctx, f, cached.Offset, cached.Length)
	}
	program := caller.ProgramIn(ctx)

	s.mu.Lock()
	if p := s.patterns[program]; p != nil {
		p.visitOf(f).handOver(seen.Chunk)
		s.planIfDue(p)
	}
	s.mu.Unlock()
	return s.finish(ctx, reads, seen)
}

// handOver takes for read the chunks in a range that a stream has fetched, so that the stream goes on.
func (v *visit) handOver(pages Chunk) {
	v.served.add(pages)
	first, end := chunksIn(v.chunks, pages)
	for i := first; i < end; i++ {
		isWhole := v.served.at(v.chunks[i].Offset).end() >= v.chunks[i].end()
		if isWhole && v.isWanted(i) && v.pattern.foresight.expects(i%v.columns) {
			v.markRead(i)
		}
	}
}
