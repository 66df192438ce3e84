package delta

import "github.com/rlfs/rlfs/internal/lakes"

// leg is a stretch of the log that is replayed without a break.
type leg struct {
	// It starts from a checkpoint, or else from a snapshot that is at hand.
	checkpoint *checkpoint
	snapshot   *snapshot
	commits    []commitFile
}

// mostCommitsForCheckpoint is how many commits are read rather than one checkpoint. They come in one round of
// requests, and only a checkpoint costs time for each of the table's files.
const mostCommitsForCheckpoint = lakes.ParallelRequests

// route is a way through the log that passes some versions.
type route struct {
	legs []leg
	// unreachable is the first version that there is no way to, if isBroken.
	unreachable int64
	isBroken    bool
}

// findRoute takes versions in ascending order, and a snapshot that may spare some reading, or nil.
func findRoute(listed listing, known *snapshot, versions lakes.Versions) (r route) {
	if known == nil || known.version > versions[0].ID {
		known = emptySnapshot()
	}
	at := known.version
	current := leg{snapshot: known}

	for i, version := range versions {
		commits, canGoOn := listed.commitsAfter(at, version.ID)
		shortcut := listed.checkpointFor(version.ID)
		hasShortcut := shortcut != nil && shortcut.version > at
		isNear := canGoOn && at != beforeFirst && len(commits) <= mostCommitsForCheckpoint

		if hasShortcut && !isNear {
			if i > 0 {
				r.legs = append(r.legs, current)
			}
			current = leg{checkpoint: shortcut}
			commits, canGoOn = listed.commitsAfter(shortcut.version, version.ID)
		}
		if !canGoOn {
			return route{unreachable: version.ID, isBroken: true}
		}

		current.commits = append(current.commits, commits...)
		at = version.ID
	}

	r.legs = append(r.legs, current)
	return r
}
