package blockcache

import (
	"maps"
	"slices"
)

// plan asks for what lies in the window ahead of the readers, until they stop moving.
func (s *Scan) plan() {
	for {
		s.mu.Lock()
		if s.running = s.changed && s.cache.background.Err() == nil; !s.running {
			s.mu.Unlock()
			return
		}
		p, file, group, wanted := s.pattern, s.file, s.group, maps.Clone(s.wanted)
		window := min(max(s.credit*aheadFactor, minWindow), s.cache.ahead.window)
		if s.changed = false; !s.settled {
			wanted, window = s.likely, min(window, likelyWindow)
		}
		s.mu.Unlock()
		s.walk(p, file, group, wanted, window)
	}
}

func (s *Scan) walk(p *pattern, file *ScanFile, group int, wanted map[int]int64, window int64) {
	const batch, mostFiles = 256, 4096
	// The queue keeps some files behind the readers, whose threads do not move in step.
	start := slices.IndexFunc(p.queue, func(f *ScanFile) bool { return f.Number == file.Number })
	if start < 0 {
		p.queue, p.ended, start = []*ScanFile{file}, false, 0
	} else if start > 2*batch {
		p.queue, start = slices.Clone(p.queue[start-batch:]), batch
	}
	if len(p.asked) > maxTracked {
		clear(p.asked)
	}
	// The window's far end waits until there is enough of it for neighbours to share requests.
	var extents []Extent
	far := min(window/4, 4*prefetchRequest)
	ask := func(f *ScanFile, index int, chunk Chunk) {
		id, isFar := chunkID{f.Number, index}, far > 0 && window < far
		if window -= max(chunk.Length, BlockSize/4); p.asked[id] < chunk.Length && !isFar {
			far = 0
			p.asked[id], extents = chunk.Length, append(extents, f.slice(chunk.Offset, chunk.Length)...)
		}
	}
	for i := start; window > 0 && i < start+mostFiles; i, group = i+1, 0 {
		if i == len(p.queue) && !p.ended {
			s.cache.ahead.add(extents)
			more := s.upcoming(s.cache.background, p.queue[i-1].Number, batch)
			extents, p.queue, p.ended = nil, append(p.queue, more...), len(more) < batch
		}
		if i == len(p.queue) {
			break
		}
		f := p.queue[i]
		ask(f, footerChunk, f.head())
		// After a long run the kernel's spill is fetched in full. To learn its reach bit by bit would
		// cost a further request in every row group, each time.
		var run, spillsTo int64
		for index := group * f.Columns; index < len(f.Chunks) && len(wanted) > 0; index++ {
			if window <= 0 && (run == 0 || window < -prefetchRequest) { // a run cut in two takes two requests
				break
			}
			chunk := f.Chunks[index]
			reach := max(wanted[index%f.Columns], spillsTo-chunk.Offset)
			if reach < chunk.Length {
				run = 0
			} else if run += chunk.Length; run >= 2*kernelSpill && reach == whole {
				spillsTo = chunk.Offset + chunk.Length + kernelSpill
			}
			if reach > 0 {
				ask(f, index, Chunk{chunk.Offset, min(chunk.Length, reach, s.cache.ahead.window/4)})
			}
		}
	}
	s.cache.ahead.add(extents)
}
