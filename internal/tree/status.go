package tree

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/vfs"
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
	Location string       `json:"location"`
	Head     *int64       `json:"head"`
	Oldest   *int64       `json:"oldest"`
	SyncAge  *float64     `json:"sync_age_seconds"`
	Error    *string      `json:"error"`
	Requests requestsJSON `json:"requests"`
	Link     linkJSON     `json:"link"`
	// Tables has those that have been read.
	Tables map[string]blockcache.Traffic `json:"tables"`
	// Source is set for another system's lake.
	Source *snapshots.SourceStatus `json:"source,omitempty"`
}

type requestsJSON struct {
	Gets      int64 `json:"gets"`
	Lists     int64 `json:"lists"`
	Puts      int64 `json:"puts"`
	Deletes   int64 `json:"deletes"`
	BytesRead int64 `json:"bytes_read"`
}

// linkJSON has null for what is not known.
type linkJSON struct {
	Latency   *float64 `json:"latency_seconds"`
	Bandwidth *int64   `json:"bytes_per_second"`
}

func describeLink(link store.Link) (described linkJSON) {
	if link.Latency > 0 {
		described.Latency = new(link.Latency.Round(time.Microsecond).Seconds())
	}
	if link.Bandwidth > 0 {
		described.Bandwidth = new(int64(link.Bandwidth))
	}
	return described
}

// status is @status.json. It answers even while every store is down, since that is when it is needed.
func (t *Tree) status(ctx context.Context) (vfs.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, min(2*time.Second, t.roots.Options.Timeout/2))
	defer cancel()

	roots := t.roots.All()
	var syncs sync.WaitGroup
	for _, root := range roots {
		syncs.Go(func() { _, _ = root.Lake().Recent(ctx) }) // Health has the error
	}
	syncs.Wait()

	data, err := jsonFile(t.describe(ctx, roots))
	if err != nil {
		return nil, err
	}
	return &vfs.Text{Live: true, Version: vfs.Version{Content: string(data)}, ModTime: time.Now(), Page: vfs.Constant(data)}, nil
}

func (t *Tree) describe(ctx context.Context, roots []*snapshots.Root) statusJSON {
	status := statusJSON{Cache: t.roots.Cache.Counts(), Roots: map[string]rootStatus{}, PID: os.Getpid()}
	if t.options.Replicas != nil {
		status.Replicas = new(t.options.Replicas.Counts())
	}

	var oldestSync float64
	var firstRootError *string
	for _, root := range roots {
		own := describeRoot(root)
		own.Source = t.describeSource(root)
		status.Roots[root.Name] = own
		if own.SyncAge != nil {
			oldestSync = max(oldestSync, *own.SyncAge)
		}
		if firstRootError == nil {
			firstRootError = own.Error
		}
	}
	status.LastError = t.errorToShow(firstRootError)

	if head, ok := t.knownHead(ctx); ok {
		status.Head = labelJSON(head)
		status.SyncAge = &oldestSync
	}
	return status
}

// knownHead reports false for roots that stand side by side, and for a lake that has never answered.
func (t *Tree) knownHead(ctx context.Context) (snapshots.Point, bool) {
	lake := t.roots.Whole()
	if lake == nil {
		return snapshots.Point{}, false
	}
	head, err := lake.Known(ctx)
	return head, err == nil
}

// errorToShow is the last error on record or, failing that, a root's. It is nil if there is neither.
func (t *Tree) errorToShow(rootError *string) *problem {
	t.mu.Lock()
	last := t.lastError
	t.mu.Unlock()

	var shown problem
	switch {
	case last != nil:
		shown = *last
	case rootError != nil:
		shown = problem{Time: time.Now().UTC(), Path: "/", Message: *rootError}
	default:
		return nil
	}
	if t.options.Reword != nil {
		shown.Message = t.options.Reword.Replace(shown.Message)
	}
	return &shown
}

func describeRoot(root *snapshots.Root) rootStatus {
	counts := &root.Places().Root.Counts
	status := rootStatus{
		Location: root.Location().String(),
		Requests: requestsJSON{
			Gets:      counts.Gets.Load(),
			Lists:     counts.Lists.Load(),
			Puts:      counts.Puts.Load(),
			Deletes:   counts.Deletes.Load(),
			BytesRead: counts.BytesRead.Load(),
		},
		Link:   describeLink(root.Places().Link()),
		Tables: root.Traffic(),
	}

	age, err := root.Health()
	if err != nil {
		status.Error = new(err.Error())
	}
	if state := root.Known(); state != nil {
		status.Oldest = &state.Head.Oldest
	}
	if head := root.Head(); head != nil {
		status.Head = &head.Snapshot
		status.SyncAge = new(age.Round(time.Millisecond).Seconds())
	}
	return status
}

// describeSource is nil for one of rlfs's own roots.
func (t *Tree) describeSource(root *snapshots.Root) *snapshots.SourceStatus {
	status := root.SourceStatus()
	if status == nil || t.options.Reword == nil {
		return status
	}

	for table, why := range status.Failed {
		status.Failed[table] = t.options.Reword.Replace(why)
	}
	for i, notice := range status.Notices {
		status.Notices[i] = t.options.Reword.Replace(notice)
	}
	return status
}
