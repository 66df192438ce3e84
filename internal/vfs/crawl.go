package vfs

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
)

// Crawl is a pass over the tree as if it were a bucket. Each file has a key, which is its path through any links.
// A directory's key ends with a slash. Keys come in the order of their bytes.
//
// A directory whose name starts with @ shows the same rows in another way, so it is entered only if Prefix names it.
type Crawl struct {
	// Prefix is what the keys must start with, and After what they must sort after.
	Prefix, After string
	// Shallow gives the directories that follow Prefix's last slash, in place of entering them.
	Shallow bool
	// Visit ends the crawl with any error.
	Visit func(Item) error
}

// Item is a key that a crawl has come to. A directory's has no node.
type Item struct {
	Key string
	Found
}

// IsKey reports whether a text has the form of a file's key: a path with no part that is empty, "." or "..".
func IsKey(text string) bool { return fs.ValidPath(text) && text != "." }

// Crawl fails as Missing only if the directory that the prefix leads to is. To see one state of the tree, give it pins.
func (t *Tree) Crawl(ctx context.Context, c Crawl) error {
	dirKey, start := path.Split(c.Prefix)
	if dirKey != "" && !IsKey(strings.TrimSuffix(dirKey, "/")) {
		return ErrNotDirectory
	}
	found, err := t.Resolve(ctx, dirKey)
	if err != nil {
		return err
	}
	return crawler{Crawl: c, tree: t}.enter(ctx, Item{Key: dirKey, Found: found}, start)
}

// CrawlUnder visits the files under a directory, with keys that are relative to it.
func (t *Tree) CrawlUnder(ctx context.Context, dir Found, visit func(Item) error) error {
	return crawler{Crawl: Crawl{Visit: visit}, tree: t}.enter(ctx, Item{Found: dir}, "")
}

type crawler struct {
	Crawl
	tree *Tree
	// isUnderLink is set once it has entered a link. The tree lists none under another, but pins that a client has made up could
	// lead round in a circle.
	isUnderLink bool
}

// enter goes through those of a directory's entries whose names have a start.
func (c crawler) enter(ctx context.Context, parent Item, start string) error {
	dir, isDir := parent.Node.(*Dir)
	if !isDir {
		return ErrNotDirectory
	}
	from := start
	if after, isWithin := strings.CutPrefix(c.After, parent.Key); isWithin {
		from = max(from, after)
	}
	entries, err := c.inKeyOrder(ctx, dir, start, from)
	if err != nil {
		return err
	}

	for entry := range entries {
		if name := keyOf(entry); name > start && !strings.HasPrefix(name, start) {
			return nil
		}
		if !c.wants(parent.Key, entry, start) {
			continue
		}
		if err := c.reach(ctx, parent, entry); err != nil {
			return c.asChange(err)
		}
	}
	return nil
}

// keyOf takes a link for a directory, as every listed one leads to.
func keyOf(entry Entry) string {
	if entry.Type == File {
		return entry.Name
	}
	return entry.Name + "/"
}

func (c crawler) wants(parentKey string, entry Entry, start string) bool {
	key := parentKey + keyOf(entry)
	if !strings.HasPrefix(key, c.Prefix) {
		return false
	}
	if entry.Type == File || c.Shallow {
		return key > c.After
	}

	isAnotherView := strings.HasPrefix(entry.Name, "@") && entry.Name != start
	hasKeysLeft := key > c.After || strings.HasPrefix(c.After, key)
	return hasKeysLeft && !isAnotherView
}

// inKeyOrder may leave out the entries before a name. It adds one that is not listed, if start is all of its name.
func (c crawler) inKeyOrder(ctx context.Context, dir *Dir, start, from string) (iter.Seq[Entry], error) {
	entries, err := c.tree.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	if entries.Runs != nil { // which only files come in, whose keys are their names
		return entries.From(from), nil
	}

	all := make([]Entry, entries.Len)
	for i := range all {
		all[i] = entries.At(i)
	}
	all, err = c.withUnlisted(ctx, all, start)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(keyOf(a), keyOf(b)) })
	return slices.Values(all), nil
}

// withUnlisted passes over a name that makes no sense too, since it may be only the start of one.
func (c crawler) withUnlisted(ctx context.Context, listed []Entry, name string) ([]Entry, error) {
	if !IsKey(name) || slices.ContainsFunc(listed, func(entry Entry) bool { return entry.Name == name }) {
		return listed, nil
	}
	found, err := c.tree.Resolve(ctx, c.Prefix)
	if err != nil && c.tree.Classify(err) != Broken {
		return listed, nil
	}
	if err != nil {
		return nil, err
	}

	if _, isDir := found.Node.(*Dir); isDir {
		return append(listed, Entry{Name: name, Type: Directory}), nil
	}
	return append(listed, Entry{Name: name, Type: File}), nil
}

// reach visits an entry, or enters it.
func (c crawler) reach(ctx context.Context, parent Item, entry Entry) error {
	key := parent.Key + keyOf(entry)
	if entry.Type != File && c.Shallow {
		return c.Visit(Item{Key: key})
	}

	entryPath := path.Join(parent.Path, entry.Name)
	found, err := c.find(ctx, parent.Node.(*Dir), entry, entryPath)
	if err != nil {
		return err
	}
	if found.Path != entryPath {
		if c.isUnderLink {
			return errTooManyLinks
		}
		c.isUnderLink = true
		defer PinsIn(ctx).remove(entryPath) // so that the notes do not grow with the links that have been passed
	}

	if entry.Type == File {
		return c.Visit(Item{Key: key, Found: found})
	}
	return c.enter(ctx, Item{Key: key, Found: found}, "")
}

// find follows an entry if it is a link. The entry's path leads through none.
func (c crawler) find(ctx context.Context, dir *Dir, entry Entry, entryPath string) (Found, error) {
	if _, isPinnedLink := PinsIn(ctx).Get(entryPath); isPinnedLink {
		return c.tree.Resolve(ctx, entryPath)
	}
	node, err := c.tree.NodeOf(ctx, dir, entry)
	if err != nil {
		return Found{}, err
	}

	if _, isLink := node.(*Link); isLink {
		return c.tree.Resolve(ctx, entryPath)
	}
	return Found{Node: node, Path: entryPath}, nil
}

// asChange keeps an entry that has gone since it was listed from passing for the absence of the whole.
func (c crawler) asChange(err error) error {
	if c.tree.Classify(err) == Missing {
		return fmt.Errorf("%w: %w", ErrChanged, err)
	}
	return err
}
