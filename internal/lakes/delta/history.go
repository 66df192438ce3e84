package delta

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// errChanged marks a file of the log that is no longer as it was listed.
var errChanged = errors.New("the log was cleaned up or replaced while it was read")

// history is what is known of one log for as long as it only grows and is cleaned up. A log that was replaced gets
// a new history. Two rules keep the files of two logs apart: a listing counts only if it continues the one
// before, and a file counts only if it is still as it was listed.
type history struct {
	*table
	commits  *memo.Cache[fileID, *commit]
	versions *memo.Cache[fileID, lakes.Version]

	// mu guards the fields below. It is not held during a request.
	mu     sync.Mutex
	listed listing
	// gained counts the versions that looks have added to listed since it was last replaced or cut.
	gained int64
	// rebuilt is the newest version that has been rebuilt, or nil. It is never changed in place.
	rebuilt *snapshot
}

// fileID stands for the bytes of a file.
type fileID struct{ key, version string }

func idOf(file store.Info) fileID { return fileID{key: file.Key, version: file.Version} }

func newHistory(t *table, listed listing) *history {
	budget := t.access.Memory / 8
	return &history{
		table:    t,
		commits:  memo.New[fileID, *commit](budget),
		versions: memo.New[fileID, lakes.Version](budget),
		listed:   listed,
	}
}

func (h *history) listing() listing {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.listed
}

// catchUp lists what the log has gained, and returns its newest version.
func (h *history) catchUp(ctx context.Context) (int64, error) {
	before := h.listing()
	ownParts := 0
	for _, c := range before.since(before.newest()).checkpoints {
		ownParts += len(c.parts)
	}

	tail, err := h.list(ctx, before.newest(), ownParts+shortPage)
	if err != nil {
		return 0, err
	}
	if !tail.continues(before) {
		return 0, h.changed(keyPrefix(before.newest()))
	}

	isUnchanged := tail.newest() == before.newest() && len(tail.checkpoints) == len(before.since(tail.from).checkpoints)
	if !isUnchanged {
		h.extend(tail)
	}
	return tail.newest(), nil
}

// mostGained keeps a mount that runs for years from remembering every name that it has seen. It does not
// bound the listing itself, or a long log whose versions are asked for would be listed again at each commit.
const mostGained = 100_000

func (h *history) extend(tail listing) {
	h.mu.Lock()
	defer h.mu.Unlock()

	h.gained += tail.newest() - tail.from
	h.listed = h.listed.followedBy(tail)
	if h.gained > mostGained {
		h.listed = h.listed.since(max(h.listed.from, tail.newest()-mostGained))
		h.gained = 0
	}
}

// listAgain lists the log from a version on, as far as the looks have come.
func (h *history) listAgain(ctx context.Context, from int64) (listing, error) {
	before := h.listing()
	fresh, err := h.list(ctx, from, longPage)
	if err != nil {
		return listing{}, err
	}
	if !fresh.continues(before) {
		return listing{}, h.changed(keyPrefix(before.newest()))
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.listed = fresh.followedBy(h.listed.since(before.newest() + 1))
	h.gained = 0
	return h.listed, nil
}

// listUntil returns a listing that is enough for some purpose, or else a fresh one of the whole log.
// The purpose concerns the versions from one on.
func (h *history) listUntil(ctx context.Context, version int64, isEnough func(listing) bool) (listing, error) {
	// Writers make a checkpoint every 10 or 100 versions.
	const usualReach = 200

	listed := h.listing()
	if isEnough(listed) {
		return listed, nil
	}

	near := version - usualReach
	if near > 0 && near < listed.from {
		listed, err := h.listAgain(ctx, near)
		if err != nil || isEnough(listed) {
			return listed, err
		}
	}
	return h.listAgain(ctx, 0)
}

// listWhole returns a listing of the whole log. Cleaning up begins with the oldest files, so a listing
// that is already at hand holds for as long as its oldest file is there.
func (h *history) listWhole(ctx context.Context) (listing, error) {
	listed := h.listing()
	if listed.from > 0 || !listed.canRebuild(listed.newest()) {
		return h.listAgain(ctx, 0)
	}

	first, err := h.folder.List(ctx, logFolder, keyPrefix(0), shortPage)
	if err != nil && !store.IsMissing(err) {
		return listing{}, err
	}
	if slices.ContainsFunc(first, listed.oldestFile().IsSameAs) {
		return listed, nil
	}
	return h.listAgain(ctx, 0)
}

// retryIfChanged runs work, and if that finds the listing out of date, lists the log again and runs it once more.
func (h *history) retryIfChanged(ctx context.Context, work func() error) error {
	err := work()
	if !errors.Is(err, errChanged) {
		return err
	}

	if _, err := h.listAgain(ctx, 0); err != nil {
		return err
	}
	return work()
}

func (h *history) lastRebuilt() *snapshot {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.rebuilt
}

// keep remembers a snapshot, unless a newer one is at hand: it is the newest that a mount goes on from.
func (h *history) keep(s *snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.rebuilt == nil || s.version > h.rebuilt.version {
		h.rebuilt = s
	}
}

func (t *table) changed(key string) error {
	return fault.NotFound.Errorf("%s: %w; try again", t.folder.Location.Join(key), errChanged)
}
