package snapshots

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Branch is one as rlfs branch lists it. Fields are only ever added.
type Branch struct {
	Name string `json:"name"`
	// Base is the last snapshot that it shares with the main line, and Snapshot its newest.
	Base     int64 `json:"base"`
	Snapshot int64 `json:"snapshot"`
	// Made is when it was started.
	Made string `json:"made"`
}

// Branches lists the branches by name. A source has none, nor has a union.
func (l *Lake) Branches(ctx context.Context) ([]Branch, error) {
	branches := []Branch{}
	if l.IsUnion() {
		return branches, nil
	}
	if err := l.only.follower.Fresh(ctx); err != nil {
		return nil, err
	}

	for _, b := range l.only.follower.Head().GetBranches() {
		branches = append(branches, Branch{Name: b.Name, Base: b.Base, Snapshot: b.Snapshot, Made: FormatTime(time.UnixMicro(b.MadeMicros))})
	}
	slices.SortFunc(branches, func(a, b Branch) int { return strings.Compare(a.Name, b.Name) })
	return branches, nil
}

// Branch returns the lake as a branch has it, whose name may be in any case. Its snapshots after the base have numbers
// of their own. Once the branch has been published or discarded, it fails with ErrNotFound.
func (l *Lake) Branch(ctx context.Context, name string) (*Lake, error) {
	if l.IsUnion() {
		return nil, fault.NotFound.Errorf("there is no branch %q in a union; each root has its own, which in a mount are under @root/", name)
	}
	trunk := l.only.member()
	if err := trunk.follower.Fresh(ctx); err != nil {
		return nil, err
	}

	state, err := trunk.findBranch(name)
	if err != nil {
		return nil, err
	}
	return trunk.rootOfBranch(state).Lake(), nil
}

// IsBranch reports whether the lake shows a branch.
func (l *Lake) IsBranch() bool {
	return slices.ContainsFunc(l.Roots(), func(r *Root) bool { return r.Branch() != nil })
}

// Branch returns the record of the branch that the root shows, or nil for the main line. It is plumbing.
func (r *Root) Branch() *catalog.BranchRecord {
	state := r.branch.Load()
	if state == nil {
		return nil
	}
	return state.BranchRecord()
}

func (r *Root) findBranch(name string) (*catalog.Catalog, error) {
	known := r.follower.Known()
	switch {
	case r.IsSource():
		return nil, fault.NotFound.Errorf("there is no branch %q; another system's branches are under each table's @version", name)
	case known == nil:
		return nil, fmt.Errorf("%w: the root %s has not been reached, so its branch %q is not known", ErrUnavailable, r.Name, name)
	}
	return known.Branch(name)
}

// knownBranch stays at the last state that had the branch, once that has ended.
func (r *Root) knownBranch() *catalog.Catalog {
	for {
		last := r.branch.Load()
		main := r.follower.Known()
		if last.MainLine() == main {
			return last
		}

		next, err := main.SameBranch(last.BranchRecord())
		if err != nil {
			return last
		}
		if r.branch.CompareAndSwap(last, next) { // and otherwise another caller may have stored a later one
			return next
		}
	}
}

// rootOfBranch returns the one Root that reads a branch, and forgets those of the branches that have ended.
func (r *Root) rootOfBranch(state *catalog.Catalog) *Root {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := state.BranchRecord().Id
	if known := r.branches[id]; known != nil {
		return known
	}

	maps.DeleteFunc(r.branches, func(_ uint64, other *Root) bool {
		_, err := r.follower.Known().SameBranch(other.Branch())
		return err != nil
	})
	root := &Root{
		Name:     r.Name,
		id:       rootsOpened.Add(1),
		address:  r.address,
		roots:    r.roots,
		places:   r.places,
		follower: r.follower,
		trunk:    r,
		tables:   map[uint64]*TableData{},
	}
	root.branch.Store(state)
	r.branches[id] = root
	return root
}

// showBranch moves the roots that are new to a set onto the branch that its options name.
func (r *Roots) showBranch(proposed []*Root) error {
	for _, root := range proposed {
		if r.Options.Branch == "" || root.Branch() != nil {
			continue
		}
		state, err := root.findBranch(r.Options.Branch)
		if err != nil {
			return fmt.Errorf("%s: %w", root.Location(), err)
		}
		root.branch.Store(state)
	}
	return nil
}
