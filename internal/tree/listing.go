package tree

import (
	"context"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/vfs"
)

// child is an entry of a directory whose names are fixed.
type child struct {
	name string
	kind vfs.Type
	// unlisted is set if it can be reached only by name.
	unlisted bool
	node     func(context.Context) (vfs.Node, error)
}

// ready is the node function of a child that has been made already.
func ready(node vfs.Node) func(context.Context) (vfs.Node, error) {
	return func(context.Context) (vfs.Node, error) { return node, nil }
}

// findChild returns nil if there is none of that name.
func findChild(children []child, name string) *child {
	at := slices.IndexFunc(children, func(c child) bool { return c.name == name })
	if at < 0 {
		return nil
	}
	return &children[at]
}

func listedChildren(children []child) []vfs.Entry {
	var entries []vfs.Entry
	for _, c := range children {
		if !c.unlisted {
			entries = append(entries, vfs.Entry{Name: c.name, Type: c.kind})
		}
	}
	return entries
}

func folderEntries(segments []string) []vfs.Entry {
	entries := make([]vfs.Entry, len(segments))
	for i, segment := range segments {
		entries[i] = vfs.Entry{Name: segment, Type: vfs.Directory}
	}
	return entries
}

// snapshotEntries has a folder for each number.
func snapshotEntries(numbers []int64) vfs.Entries {
	return vfs.Entries{Len: len(numbers), At: func(i int) vfs.Entry {
		return vfs.Entry{Name: strconv.FormatInt(numbers[i], 10), Type: vfs.Directory}
	}}
}

// fixedListing is a listing whose entries are few and at hand. Their names are its version.
func fixedListing(entries []vfs.Entry) vfs.Listing {
	var names []byte
	for _, entry := range entries {
		names = append(names, entry.Name...)
		names = append(names, '/')
	}
	return vfs.Listing{
		Version: vfs.Version{Content: string(names)},
		Entries: func(context.Context) (vfs.Entries, error) { return vfs.EntriesOf(entries), nil },
	}
}

// listNothing opens a directory whose names are too many to list.
func listNothing(context.Context) (vfs.Listing, error) { return fixedListing(nil), nil }
