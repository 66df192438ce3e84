package delta

import (
	"context"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// leg is a stretch of the log that is replayed without a break.
type leg struct {
	// It starts from a checkpoint, or else from a snapshot that is at hand.
	checkpoint *checkpoint
	snapshot   *snapshot
	commits    []commitFile
}

// mostCommitsForCheckpoint is how many commits are read in place of one checkpoint. They come in one round of
// requests, and only a checkpoint costs time for each of the table's files.
const mostCommitsForCheckpoint = lakes.ParallelRequests

// route is a way through the log that passes some versions.
type route struct {
	legs []leg
	// unreachable is the first version that there is no way to, if isBroken.
	unreachable int64
	isBroken    bool
}

// routeTo returns a way to some versions that avoids the checkpoints with some keys, and the listing that it is in.
func (h *history) routeTo(ctx context.Context, versions []int64, avoided []string) ([]leg, listing, error) {
	known := h.lastRebuilt()
	find := func(l listing) route { return findRoute(l.without(avoided), known, versions) }

	listed, err := h.listUntil(ctx, versions[0], func(l listing) bool { return !find(l).isBroken })
	if err != nil {
		return nil, listing{}, err
	}
	found := find(listed)
	if found.isBroken {
		return nil, listing{}, h.whyNot(listed.without(avoided), found.unreachable)
	}
	return found.legs, listed, nil
}

// whyNot explains why a version cannot be rebuilt from the whole log. What a later checkpoint covers may be
// cleaned up. Any other missing commit is damage, since the newest version needs it too.
func (t *table) whyNot(listed listing, version int64) error {
	if listed.baseFor(listed.newest()) > version {
		return fault.NotFound.Errorf("the Delta table %s no longer has version %d, since its log has been cleaned up", t.folder.Location, version)
	}

	missing := listed.baseFor(version) + 1
	commits, _ := listed.commitsAfter(missing-1, version)
	for _, c := range commits {
		if c.version == missing {
			missing++
		}
	}
	return fault.Invalid.Errorf("version %d needs %s, which is missing, or a later checkpoint; put back one of them",
		version, t.folder.Location.Join(commitKey(missing)))
}

// findRoute takes versions in ascending order, and a snapshot that may spare some reading, or nil.
func findRoute(listed listing, known *snapshot, versions []int64) (r route) {
	if known == nil || known.version > versions[0] {
		known = emptySnapshot()
	}
	at := known.version
	current := leg{snapshot: known}

	for i, version := range versions {
		commits, canGoOn := listed.commitsAfter(at, version)
		shortcut := listed.checkpointFor(version)
		hasShortcut := shortcut != nil && shortcut.version > at
		isNear := canGoOn && at != beforeFirst && len(commits) <= mostCommitsForCheckpoint

		if hasShortcut && !isNear {
			if i > 0 {
				r.legs = append(r.legs, current)
			}
			current = leg{checkpoint: shortcut}
			commits, canGoOn = listed.commitsAfter(shortcut.version, version)
		}
		if !canGoOn {
			return route{unreachable: version, isBroken: true}
		}

		current.commits = append(current.commits, commits...)
		at = version
	}

	r.legs = append(r.legs, current)
	return r
}
