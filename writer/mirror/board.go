package mirror

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// board has what users are told of a source: notices, work in progress, and the tables that fail.
type board struct {
	logger *slog.Logger

	mu      sync.Mutex
	notices []string
	// failed has the latest failures, by what failed.
	failed *simplelru.LRU[string, string]
	jobs   map[*stage.Job]names.Table
	// metadata is the last word on the reading of the source's own metadata, and heard is when it came.
	metadata foreign.Progress
	heard    time.Time
}

const (
	mostNotices  = 100
	mostFailures = 1000
)

func newBoard(logger *slog.Logger) *board {
	failed, _ := simplelru.NewLRU[string, string](mostFailures, nil) // it fails only for a size below one
	return &board{logger: logger, failed: failed, jobs: map[*stage.Job]names.Table{}}
}

func (b *board) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)

	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.notices) == mostNotices || slices.Contains(b.notices, text) {
		return
	}
	b.notices = append(b.notices, text)
	b.logger.Warn(text)
}

func (b *board) reading(step string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.metadata = foreign.Progress{Step: step, Done: done, Total: total}
	b.heard = time.Now()
}

// watch shows a job's progress until the function that it returns is called.
func (b *board) watch(job *stage.Job, table names.Table) (unwatch func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs[job] = table

	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.jobs, job)
	}
}

// settle records why something cannot be read or, with nil, that it can.
func (b *board) settle(what string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		b.failed.Remove(what)
		return
	}
	b.failed.Add(what, err.Error())
}

func (b *board) status() foreign.Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := foreign.Status{Notices: append([]string{}, b.notices...), Progress: []foreign.Progress{}, Failed: map[string]string{}}
	for _, what := range b.failed.Keys() {
		status.Failed[what], _ = b.failed.Peek(what)
	}

	const silence = 5 * time.Second // a step that fails never says that it has ended
	if b.metadata.Done < b.metadata.Total && time.Since(b.heard) < silence {
		status.Progress = append(status.Progress, b.metadata)
	}
	for job, table := range b.jobs {
		step := job.Progress()
		status.Progress = append(status.Progress, foreign.Progress{Table: table.String(), Step: step.Step, Done: step.Done, Total: step.Total})
	}
	slices.SortFunc(status.Progress, func(a, b foreign.Progress) int { return strings.Compare(a.Table, b.Table) })
	return status
}
