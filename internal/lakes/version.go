package lakes

import (
	"math"
	"sort"
)

// Version is one commit of a lake. It becomes the root's snapshot of the same number.
type Version struct {
	// ID never comes to stand for other rows, unless the lake is replaced. It is the lake's own number, if the lake
	// counts its commits, and otherwise a time in microseconds.
	ID, Micros      int64
	Author, Message string
	// Label is the version's name under @version, if it has one.
	Label string
	// Stamp is equal for two versions, of any lakes, only if they have the same tables, columns and rows.
	// It is the same in every run, and wherever the lake is moved. It tells a lake that was replaced from one that went on.
	Stamp string
	// Aside is set for a version that is not on the main line, such as one of a branch.
	Aside bool
	// KeepsRows is set if the version only moved rows between files, as a compaction does.
	KeepsRows bool
	// AfterGap is set, by a caller of Open, if it has left out some versions just before this one.
	AfterGap bool
	// Changes are what the lake's own record says that the version did.
	Changes []Change
}

// Change is what a version did to one table. A count that the lake does not record is zero.
type Change struct {
	Table int64
	// Operation is the lake's own word for it, in lower case. Commas part several.
	Operation                 string
	RowsInserted, RowsDeleted int64
	FilesAdded, FilesRemoved  int64
}

// Versions are in ascending order, and may have gaps.
type Versions []Version

// Position returns the place of the first version that is id or later. That is the first to see a change made at id.
func (v Versions) Position(id int64) int {
	return sort.Search(len(v), func(i int) bool { return v[i].ID >= id })
}

// From returns the versions that are id or later.
func (v Versions) From(id int64) Versions { return v[v.Position(id):] }

// Newest returns the last version's id. There must be one.
func (v Versions) Newest() int64 { return v[len(v)-1].ID }

// See reports whether any of the versions lies in a life.
func (v Versions) See(life Life) bool {
	first := v.Position(life.Begin)
	return first < len(v) && v[first].ID < life.End
}

// Life is the versions in which something is visible: from Begin up to, but not including, End.
// Either may be a version that has expired, but neither is later than the newest, unless End is Open.
type Life struct{ Begin, End int64 }

// Open is the End of what has not ended.
const Open = math.MaxInt64

// Has reports whether a version lies in the life.
func (l Life) Has(version int64) bool { return l.Begin <= version && version < l.End }

// Within returns the part of the life that lies in another.
func (l Life) Within(other Life) Life {
	return Life{Begin: max(l.Begin, other.Begin), End: min(l.End, other.End)}
}

// Is reports whether two are one version. A lake that goes back to earlier rows gives an earlier Stamp a new ID.
func (v Version) Is(other Version) bool { return v.ID == other.ID && v.Stamp == other.Stamp }

// IsNumberedByTime reports whether the version's ID is a time, rather than a count of the lake's commits.
// No count comes near the microseconds of the first two weeks of 1970.
func (v Version) IsNumberedByTime() bool { return v.ID >= 1<<40 }

// Follows reports whether no commit lay between a version and the one before it in an outline.
// A lake that counts its commits may have let go of some in between.
func (v Version) Follows(before Version) bool {
	if v.AfterGap {
		return false
	}
	return v.IsNumberedByTime() || v.ID == before.ID+1
}
