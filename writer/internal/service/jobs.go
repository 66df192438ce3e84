package service

import (
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// job is the work for one request.
type job struct {
	*stage.Job
	id string
	// objectsBefore is how many objects had been named when the job began. Each of its own has a higher count.
	objectsBefore uint64
	// reserved has, for each table that the job compacts, the number after its files. Service.mu guards it.
	reserved map[uint64]uint64
}

// newJob starts a job. Until it is ended, gc leaves alone every object that it writes.
func (s *Service) newJob(id string) (j *job, end func()) {
	s.mu.Lock()
	defer s.mu.Unlock()

	j = &job{Job: s.shop.NewJob(), id: id, objectsBefore: s.objects.Load(), reserved: map[uint64]uint64{}}
	s.jobs[j] = true
	return j, func() { s.endJob(j) }
}

func (s *Service) endJob(j *job) {
	j.Close()

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.jobs, j)
}

// objectFloor is a serial such that every earlier object belongs to a job that has ended. If such an
// object has no record it never will, so gc may delete it. An object's age could not show that, since a
// job may take any time.
func (s *Service) objectFloor() lsm.Serial {
	s.mu.Lock()
	defer s.mu.Unlock()

	ended := s.objects.Load()
	for j := range s.jobs {
		ended = min(ended, j.objectsBefore)
	}
	return lsm.Serial{Epoch: s.log.Epoch(), Count: ended + 1}
}

// reserve keeps background merges off a table's files below a number until a job has ended, since each
// would spoil the job's work.
func (s *Service) reserve(j *job, table, below uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j.reserved[table] = below
}

// firstFreeFile is the number from which no file of a table is reserved.
func (s *Service) firstFreeFile(table uint64) (first uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for j := range s.jobs {
		first = max(first, j.reserved[table])
	}
	return first
}
