package fsnode

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/replica"
	"github.com/rlfs/rlfs/snapshots"
)

type statusJSON struct {
	// Head and SyncAge are those of the whole lake, and null for roots that stand side by side.
	Head      any                   `json:"head"`
	SyncAge   *float64              `json:"sync_age_seconds"`
	LastError *problem              `json:"last_error"`
	Cache     blockcache.Counts     `json:"cache"`
	Replicas  *replica.Counts       `json:"replicas,omitempty"`
	Roots     map[string]rootStatus `json:"roots"`
	PID       int                   `json:"pid"`
}

type rootStatus struct {
	Location string   `json:"location"`
	Head     *int64   `json:"head"`
	Oldest   *int64   `json:"oldest"`
	SyncAge  *float64 `json:"sync_age_seconds"`
	Error    *string  `json:"error"`
	Requests struct {
		Gets      int64 `json:"gets"`
		Lists     int64 `json:"lists"`
		Puts      int64 `json:"puts"`
		Deletes   int64 `json:"deletes"`
		BytesRead int64 `json:"bytes_read"`
	} `json:"requests"`
}

// status is @status.json. It answers even while every store is down, since that is when it is needed.
func (t *tree) status(ctx context.Context) (kernel.Node, error) {
	roots := t.roots.All()
	brief, cancel := context.WithTimeout(ctx, min(2*time.Second, t.roots.Options.Timeout/2))
	defer cancel()
	var syncs sync.WaitGroup
	for _, root := range roots {
		syncs.Go(func() { _, _ = root.Lake().Recent(brief) }) // Health has the error
	}
	syncs.Wait()

	t.mu.Lock()
	status := statusJSON{LastError: t.lastError, Cache: t.roots.Cache.Counts(), Roots: map[string]rootStatus{}, PID: os.Getpid()}
	t.mu.Unlock()
	var oldestSync float64
	for _, root := range roots {
		own := describeRoot(root)
		if status.Roots[root.Name] = own; own.SyncAge != nil {
			oldestSync = max(oldestSync, *own.SyncAge)
		}
		if own.Error != nil && status.LastError == nil {
			status.LastError = &problem{time.Now().UTC(), "/", *own.Error}
		}
	}
	if status.LastError != nil && t.Reword != nil {
		status.LastError = &problem{status.LastError.Time, status.LastError.Path, t.Reword(status.LastError.Message)}
	}
	if lake := t.roots.Whole(); lake != nil {
		if head, err := lake.Known(brief); err == nil {
			status.Head, status.SyncAge = labelJSON(head), &oldestSync
		}
	}
	if t.Replicas != nil {
		status.Replicas = new(t.Replicas.Counts())
	}
	data, err := appendJSON(nil, status, true)
	return &kernel.Text{Live: true, Version: string(data), ModTime: time.Now(), Page: constant(data)}, err
}

func describeRoot(root *snapshots.Root) (s rootStatus) {
	s.Location = root.Location().String()
	age, err := root.Health()
	if known := root.Known(); known != nil {
		s.Head, s.Oldest, s.SyncAge = &known.Head.Snapshot, &known.Head.Oldest, new(age.Round(time.Millisecond).Seconds())
	}
	if err != nil {
		s.Error = new(err.Error())
	}
	counts := &root.Places().Root.Counts
	s.Requests.Gets, s.Requests.Lists, s.Requests.Puts, s.Requests.Deletes = counts.Gets.Load(), counts.Lists.Load(), counts.Puts.Load(), counts.Deletes.Load()
	s.Requests.BytesRead = counts.BytesRead.Load()
	return s
}

// labelJSON is a snapshot's number or, in a union, its label.
func labelJSON(point snapshots.Point) any {
	if point.Lake.IsUnion() {
		return point.Label()
	}
	return point.Parts[0].Number
}
