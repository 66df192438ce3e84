package tree

import (
	"context"
	"path"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/vfs"
)

const branchesName = "@branch"

// branchesDir is @branch.
func (p place) branchesDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = p.listBranches
	dir.Lookup = p.lookupBranch
	return dir
}

func (p place) listBranches(ctx context.Context) (vfs.Listing, error) {
	branches, err := p.lake.Branches(ctx)
	if err != nil {
		return vfs.Listing{}, err
	}
	entries := make([]vfs.Entry, len(branches))
	for i, branch := range branches {
		entries[i] = vfs.Entry{Name: names.Escape(branch.Name), Type: vfs.Directory}
	}
	return fixedListing(entries), nil
}

// lookupBranch gives a whole lake's tree, which ceases to exist when the branch ends.
func (p place) lookupBranch(ctx context.Context, segment string) (vfs.Node, error) {
	name, ok := names.Unescape(segment)
	if !ok || name == "" {
		return nil, mistyped("there is no branch %q; in a path it is spelled %s", segment, names.Escape(segment))
	}
	if p.options.IsOneOfMany { // another may just have listed it
		if _, err := p.lake.Latest(ctx); err != nil {
			return nil, err
		}
	}
	lake, err := p.lake.Branch(ctx, name)
	if err != nil {
		return nil, noted(err)
	}
	root := lake.Roots()[0]
	if root.Branch().Name != name { // the catalog ignores case, and paths do not
		return nil, errNoEntry
	}

	dir := place{Tree: p.Tree, lake: lake, lakePath: path.Join(p.lakePath, branchesName, segment)}.lakeDir(nil)
	dir.Version = vfs.Version{Content: root.LakeID(), Instance: root.ID()}
	dir.Expires = true
	dir.Fleeting = true
	return dir, nil
}
