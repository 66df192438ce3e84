package replica

import (
	"errors"

	"github.com/dustin/go-humanize"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// makeRoom deletes other replicas, least recently used first, until all fit in the budget with extra
// bytes to spare. Those in use are not touched, so the budget can be passed while they are.
func (p *Pool) makeRoom(h *home, extra int64) {
	for {
		victim := p.removeDetached(h.filesOldestFirst(), extra)
		if victim == nil {
			return
		}
		if err := p.evict(victim); err != nil {
			return
		}
	}
}

// removeDetached removes files that have no seat, in the given order, until the rest fit in the budget
// with extra bytes to spare. If that is not enough, it returns an idle replica for the caller to evict.
func (p *Pool) removeDetached(files []string, extra int64) (victim *replica) {
	needed := extra
	for _, file := range files {
		needed += sizeOf(file)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range files {
		if needed > p.options.DiskSize && p.resident[file] == nil {
			needed -= sizeOf(file)
			removeFile(file)
		}
	}

	if needed <= p.options.DiskSize {
		return nil
	}
	return p.chooseVictim(nil)
}

// mayFit reports whether to try to build the replica of a table that has some bytes in the lake. After a
// replica has turned out too big, its table must shrink first, or every query would load it in vain.
func (p *Pool) mayFit(file string, bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	if failedAt, failed := p.tooBig[file]; failed && bytes >= failedAt {
		return false
	}
	return bytes <= p.options.DiskSize
}

func (p *Pool) noteTooBig(file string, bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tooBig[file] = bytes
}

func (p *Pool) errTooBig() error {
	err := fault.Invalid.Errorf("it is too big for the %s that replicas may take; raise ‹replica_size›, or use rlfs sql, or the table's @prune/<column>/<value>/ in a mount",
		humanize.IBytes(uint64(p.options.DiskSize)))
	return markedError{error: err, sentinel: ErrTooBig}
}

// keepInBudget gives up a replica that does not fit even alone, and otherwise makes room for it.
func (s *syncer) keepInBudget() error {
	if sizeOf(s.replica.file) <= s.pool.options.DiskSize {
		s.pool.makeRoom(s.home, 0)
		return nil
	}

	_, _, bytes := s.table.Totals()
	s.pool.noteTooBig(s.replica.file, bytes)
	discardErr := s.replica.discard(s.session)
	return finalError{errors.Join(s.pool.errTooBig(), discardErr)}
}
