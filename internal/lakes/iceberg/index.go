package iceberg

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
)

// everywhere is the scope of equality deletes that have no partition. Any other scope is a partition's identity.
const everywhere = ""

// touched is where the rows may have changed at a version.
type touched struct{ paths, scopes map[string]bool }

func newTouched() touched { return touched{paths: map[string]bool{}, scopes: map[string]bool{}} }

// groups has sets of files by some text.
type groups map[string]map[*liveFile]bool

func (g groups) add(key string, f *liveFile) {
	if g[key] == nil {
		g[key] = map[*liveFile]bool{}
	}
	g[key][f] = true
}

func (g groups) remove(key string, f *liveFile) {
	delete(g[key], f)
	if len(g[key]) == 0 {
		delete(g, key)
	}
}

// dataIndex has a version's data files.
type dataIndex struct {
	// byPath has more than one file under a path only in a damaged table.
	byPath      map[string][]*liveFile
	byPartition groups
}

func newDataIndex() dataIndex {
	return dataIndex{byPath: map[string][]*liveFile{}, byPartition: groups{}}
}

func (d dataIndex) add(f *liveFile) {
	d.byPath[f.path] = append(d.byPath[f.path], f)
	d.byPartition.add(f.partition.identity, f)
}

func (d dataIndex) remove(f *liveFile) {
	d.byPath[f.path] = slices.DeleteFunc(d.byPath[f.path], func(other *liveFile) bool { return other == f })
	if len(d.byPath[f.path]) == 0 {
		delete(d.byPath, f.path)
	}
	d.byPartition.remove(f.partition.identity, f)
}

func (d dataIndex) isRepeated(f *liveFile) bool { return f.listings > 1 || len(d.byPath[f.path]) > 1 }

// reachedBy yields each file that has a touched path, or lies in a touched scope, once.
func (d dataIndex) reachedBy(t touched) iter.Seq[*liveFile] {
	reached := map[*liveFile]bool{}
	for path := range t.paths {
		for _, f := range d.byPath[path] {
			reached[f] = true
		}
	}
	for scope := range t.scopes {
		maps.Copy(reached, d.byPartition[scope])
	}

	if t.scopes[everywhere] {
		for _, files := range d.byPartition {
			maps.Copy(reached, files)
		}
	}
	return maps.Keys(reached)
}

// deleteIndex has a version's deletes, by what they may apply to.
type deleteIndex struct {
	// byTarget has position deletes and vectors under the paths of their data files, and byScope has equality deletes.
	byTarget, byScope groups
	sorted            map[string]keyRun
}

// keyRun is equality deletes in the order of their sequence numbers. Those that apply to a data file are an end of it.
type keyRun struct {
	files []*liveFile
	// digests has, for each file, one that stands for it and all after it.
	digests []string
}

func newDeleteIndex() deleteIndex {
	return deleteIndex{byTarget: groups{}, byScope: groups{}, sorted: map[string]keyRun{}}
}

func (d deleteIndex) add(f *liveFile, t touched) {
	for _, target := range f.targets {
		d.byTarget.add(target, f)
		t.paths[target] = true
	}
	if f.content == equalityDeletes {
		d.byScope.add(f.scope(), f)
		t.scopes[f.scope()] = true
	}
}

func (d deleteIndex) remove(f *liveFile, t touched) {
	for _, target := range f.targets {
		d.byTarget.remove(target, f)
		t.paths[target] = true
	}
	if f.content == equalityDeletes {
		d.byScope.remove(f.scope(), f)
		t.scopes[f.scope()] = true
	}
}

func (f *liveFile) scope() string {
	if f.partition.spec.isUnpartitioned() {
		return everywhere
	}
	return f.partition.identity
}

func bySequence(a, b *liveFile) int {
	return cmp.Or(cmp.Compare(a.sequence, b.sequence), strings.Compare(a.identity, b.identity))
}

// sortScopes makes new runs for some scopes. Earlier pieces keep the old ones.
func (d deleteIndex) sortScopes(scopes map[string]bool) {
	for scope := range scopes {
		run := keyRun{files: slices.SortedFunc(maps.Keys(d.byScope[scope]), bySequence)}
		run.digests = make([]string, len(run.files))

		rest := ""
		for i, f := range slices.Backward(run.files) {
			rest = digest([]byte(f.identity + rest))
			run.digests[i] = rest
		}
		d.sorted[scope] = run
	}
}

// after returns those that are strictly later than a sequence number.
func (r keyRun) after(sequence int64) keyRun {
	first := sort.Search(len(r.files), func(i int) bool { return r.files[i].sequence > sequence })
	return keyRun{files: r.files[first:], digests: r.digests[first:]}
}

func (r keyRun) digest() string {
	if len(r.digests) == 0 {
		return ""
	}
	return r.digests[0]
}

// applying is the deletes that apply to one data file.
type applying struct {
	positions           []*liveFile
	inPartition, global keyRun
}

func (d deleteIndex) applyingTo(data *liveFile) applying {
	a := applying{
		inPartition: d.sorted[data.partition.identity].after(data.sequence),
		global:      d.sorted[everywhere].after(data.sequence),
	}
	for f := range d.byTarget[data.path] {
		// Iceberg's own readers match deletes that are for one file by its path alone.
		isInScope := len(f.targets) == 1 || f.partition.identity == data.partition.identity
		if isInScope && f.sequence >= data.sequence {
			a.positions = append(a.positions, f)
		}
	}

	isNoVector := func(f *liveFile) bool { return !f.isVector() }
	if slices.ContainsFunc(a.positions, (*liveFile).isVector) { // a vector has all the positions that earlier files of deletes had
		a.positions = slices.DeleteFunc(a.positions, isNoVector)
	}
	slices.SortFunc(a.positions, bySequence)
	return a
}

func (a applying) isEmpty() bool {
	return len(a.positions)+len(a.inPartition.files)+len(a.global.files) == 0
}

// digest is empty if there are no deletes.
func (a applying) digest() string {
	if a.isEmpty() {
		return ""
	}

	parts := []any{a.inPartition.digest(), a.global.digest()}
	for _, f := range a.positions {
		parts = append(parts, f.identity)
	}
	return digestOf(parts...)
}
