package delta

import (
	"slices"
	"sort"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// listing is the files of the log from some version on. It never changes once it is made.
type listing struct {
	// from is the version at which it begins. The log may have older files.
	from int64
	// Both are in ascending order of version. A version may have several checkpoints.
	commits     []commitFile
	checkpoints []checkpoint
}

type commitFile struct {
	version int64
	store.Info
}

// checkpoint is one that has all its parts.
type checkpoint struct {
	version int64
	parts   []store.Info
	// hasUniqueName is set for one with a UUID in its name, which must be of the second generation.
	hasUniqueName bool
}

func (c checkpoint) key() string { return c.parts[0].Key }

func (l listing) isEmpty() bool { return len(l.commits) == 0 && len(l.checkpoints) == 0 }

// newest returns the highest version that has a file, or -1.
func (l listing) newest() int64 {
	newest := int64(-1)
	if len(l.commits) > 0 {
		newest = l.commits[len(l.commits)-1].version
	}
	if len(l.checkpoints) > 0 {
		newest = max(newest, l.checkpoints[len(l.checkpoints)-1].version)
	}
	return newest
}

// oldestFile returns the first file, in the order of versions. The listing must not be empty.
func (l listing) oldestFile() store.Info {
	checkpointIsFirst := len(l.commits) == 0 || l.checkpointsBefore(l.commits[0].version) > 0
	if checkpointIsFirst {
		return l.checkpoints[0].parts[0]
	}
	return l.commits[0].Info
}

// commitsBefore and checkpointsBefore count those that are older than a version.
func (l listing) commitsBefore(version int64) int {
	return sort.Search(len(l.commits), func(i int) bool { return l.commits[i].version >= version })
}

func (l listing) checkpointsBefore(version int64) int {
	return sort.Search(len(l.checkpoints), func(i int) bool { return l.checkpoints[i].version >= version })
}

// commitsAfter returns the commits that lead from one version to another, and whether none is missing.
func (l listing) commitsAfter(start, end int64) (commits []commitFile, complete bool) {
	commits = l.commits[l.commitsBefore(start+1):l.commitsBefore(end+1)]
	return commits, int64(len(commits)) == end-start
}

// checkpointFor returns the newest checkpoint at or before a version, or nil.
func (l listing) checkpointFor(version int64) *checkpoint {
	count := l.checkpointsBefore(version + 1)
	if count == 0 {
		return nil
	}
	return &l.checkpoints[count-1]
}

// filesOf returns what stands for a version: its commit, or else the parts of its checkpoint, or else nothing.
func (l listing) filesOf(version int64) (files []store.Info, isCommit bool) {
	if commits, complete := l.commitsAfter(version-1, version); complete {
		return []store.Info{commits[0].Info}, true
	}
	if c := l.checkpointFor(version); c != nil && c.version == version {
		return c.parts, false
	}
	return nil, false
}

// continues reports whether the listing has the newest version of an earlier one, in the very same files.
// A log that was deleted, replaced or put back from a backup has not.
func (l listing) continues(earlier listing) bool {
	then, _ := earlier.filesOf(earlier.newest())
	now, _ := l.filesOf(earlier.newest())
	return slices.EqualFunc(then, now, store.Info.IsSameAs)
}

// since returns the part of the listing from a version on.
func (l listing) since(version int64) listing {
	return listing{
		from:        version,
		commits:     l.commits[l.commitsBefore(version):],
		checkpoints: l.checkpoints[l.checkpointsBefore(version):],
	}
}

// followedBy returns the listing as far as the start of a later one, and then that one.
func (l listing) followedBy(later listing) listing {
	return listing{
		from:        l.from,
		commits:     slices.Concat(l.commits[:l.commitsBefore(later.from)], later.commits),
		checkpoints: slices.Concat(l.checkpoints[:l.checkpointsBefore(later.from)], later.checkpoints),
	}
}

// without returns the listing less the checkpoints that have some keys.
func (l listing) without(keys []string) listing {
	if len(keys) == 0 {
		return l
	}
	l.checkpoints = slices.DeleteFunc(slices.Clone(l.checkpoints), func(c checkpoint) bool { return slices.Contains(keys, c.key()) })
	return l
}

// rebuildable returns the versions that can be rebuilt from the listed files, in ascending order.
func (l listing) rebuildable() []int64 {
	var versions []int64
	for _, c := range l.checkpoints {
		versions = append(versions, c.version)
	}
	for _, c := range l.commits {
		if l.canRebuild(c.version) {
			versions = append(versions, c.version)
		}
	}

	slices.Sort(versions)
	return slices.Compact(versions)
}

func (l listing) canRebuild(version int64) bool {
	_, complete := l.commitsAfter(l.baseFor(version), version)
	return complete
}

// baseFor returns the version of checkpointFor, or else that of the empty table before version 0.
func (l listing) baseFor(version int64) int64 {
	if c := l.checkpointFor(version); c != nil {
		return c.version
	}
	return beforeFirst
}

// beforeFirst is the version that a table has before its first commit.
const beforeFirst = -1
