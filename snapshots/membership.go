package snapshots

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots/internal/spec"
)

// unreadablePolicy says what a change of the set does about a new root that cannot be read.
type unreadablePolicy int

const (
	refuseUnreadable unreadablePolicy = iota
	admitUnreadable
)

// Reload changes the set of roots. Those that stay keep their state. A new one that cannot be reached
// joins all the same, since leaving it out would give partial answers, and is tried again when needed.
func (r *Roots) Reload(ctx context.Context, specs []string) error {
	return r.change(ctx, specs, admitUnreadable)
}

// change replaces the set. If it fails, the set is as it was.
func (r *Roots) change(ctx context.Context, specs []string, policy unreadablePolicy) error {
	if len(specs) == 0 {
		return fault.Usage.Errorf("no root is given")
	}

	r.changing.Lock()
	defer r.changing.Unlock()
	old := r.All()
	var proposed []*Root
	defer func() { r.dismiss(old, proposed) }()

	for _, text := range specs {
		root, err := r.findOrOpen(ctx, text, old)
		if err != nil {
			return err
		}
		proposed = append(proposed, root)
	}
	slices.SortFunc(proposed, func(a, b *Root) int { return strings.Compare(a.Name, b.Name) })
	if err := r.checkDistinct(proposed); err != nil {
		return err
	}

	if err := reachNew(ctx, proposed); err != nil {
		if policy == refuseUnreadable {
			return err
		}
		r.Options.Logger.Error("a new root cannot be read yet", "error", err)
	}
	if err := r.checkDistinct(proposed); err != nil { // only now are the ids of their lakes known
		return err
	}

	if err := r.showBranch(proposed); err != nil {
		return err
	}

	r.members.Store(&proposed)
	r.retire()
	return nil
}

// findOrOpen returns the old root that a spec names, or else a new one.
func (r *Roots) findOrOpen(ctx context.Context, text string, old []*Root) (*Root, error) {
	name, location, text, err := r.split(text)
	if err != nil {
		return nil, err
	}
	if r.named {
		if err := spec.CheckName(name); err != nil {
			return nil, err
		}
	}

	for _, root := range old {
		if root.Name == name && root.Location() == location {
			return root, nil
		}
	}

	// The store gives up a little before the caller does, so that the error can say why.
	places, err := store.OpenPlaces(ctx, location, r.Options.Timeout*4/5, r.Options.AllowData)
	if err != nil {
		return nil, err
	}
	return newRoot(r, name, text, places), nil
}

// reachNew reads the heads of those roots that have never been reached.
func reachNew(ctx context.Context, roots []*Root) error {
	var group errgroup.Group
	for _, root := range roots {
		if root.Head() == nil {
			group.Go(func() error { return lsm.Explain(root.Sync(ctx, 0)) })
		}
	}
	return group.Wait()
}

func (r *Roots) checkDistinct(roots []*Root) error {
	for i, a := range roots {
		for _, b := range roots[:i] {
			switch {
			case a.Location().Identity() == b.Location().Identity():
				return fault.Usage.Errorf("the root %s is given twice", a.Location())
			case strings.EqualFold(a.Name, b.Name):
				return fault.Usage.Errorf("%s and %s are both named %s; give each a name of its own, as NAME=ROOT", b.Location(), a.Location(), a.Name)
			case r.Options.Union && knownAsOneLake(a, b):
				return fault.Usage.Errorf("%s and %s are one lake given twice, or a lake and its copy, so every row would count twice", b.Location(), a.Location())
			}
		}
	}
	return nil
}

func knownAsOneLake(a, b *Root) bool {
	return a.Known() != nil && b.Known() != nil && a.LakeID() == b.LakeID()
}

// dismiss stops the roots that a change has not left in the set: old ones, or new ones that it refused.
// The caller holds changing.
func (r *Roots) dismiss(old, proposed []*Root) {
	for _, root := range old {
		if !slices.Contains(r.All(), root) {
			root.follower.Stop()
			r.left = append(r.left, root) // its files may still be open, so its stores stay so too
		}
	}
	for _, root := range proposed {
		if !slices.Contains(r.All(), root) && !slices.Contains(old, root) {
			root.follower.Stop()
			r.closeRefused(root)
		}
	}
}

// closeRefused closes a root that never joined the set. If it may be a source, a look at it may still be running.
func (r *Roots) closeRefused(root *Root) {
	if r.Options.Sources != nil && root.Known() == nil {
		r.left = append(r.left, root)
		return
	}
	root.closeStores()
}

// split returns the name and the location of NAME=ROOT or ROOT, and the text of ROOT.
func (r *Roots) split(text string) (name string, location Location, root string, err error) {
	given, root := spec.Cut(text)
	if r.Options.Sources != nil {
		name, location, isAddress := r.Options.Sources.Address(root)
		if isAddress {
			return cmp.Or(given, name), location, root, nil
		}
	}
	name, location, err = spec.Split(text)
	return name, location, root, err
}
