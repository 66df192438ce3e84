package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"
)

// ErrNotAllowed means that a catalog names an object outside its root and every allowed prefix.
var ErrNotAllowed = errors.New("it lies outside the root")

// Places finds the store of an object that a catalog names: by key if it is under the root, and
// otherwise by absolute path or URL. A catalog is not trusted to say where reads may go, or with
// which settings: those come from the allowed prefixes alone.
type Places struct {
	Root *Store
	// shared, if set, has the allowed prefixes in place of this.
	shared *Places

	// mu guards allowed.
	mu      sync.Mutex
	allowed []*Store
}

// IsOutside reports whether an object's name is an absolute path or URL rather than a key.
func IsOutside(name string) bool {
	return strings.HasPrefix(name, "/") || strings.Contains(name, "://")
}

// Beside returns the places of another root, which has the same prefixes allowed, now and later.
func (p *Places) Beside(root *Store) *Places { return &Places{Root: root, shared: p} }

// Allow opens a prefix for reading.
func (p *Places) Allow(ctx context.Context, prefix Location) error {
	_, err := p.Open(ctx, prefix)
	return err
}

// Open is Allow, and returns the prefix's store.
func (p *Places) Open(ctx context.Context, prefix Location) (*Store, error) {
	if p.shared != nil {
		return p.shared.Open(ctx, prefix)
	}
	prefix = prefix.WithSettingsOf(p.Root.Location)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, allowed := range p.allowed {
		if allowed.Location == prefix {
			return allowed, nil
		}
	}

	opened, err := Open(ctx, prefix)
	if err != nil {
		return nil, err
	}
	opened.Patience = p.Root.Patience
	opened.counted = p.Root.counted
	p.allowed = append(p.allowed, opened)
	return opened, nil
}

// OpenPlaces opens a root and the prefixes that are allowed besides. A patience that is not zero replaces the stores' default.
func OpenPlaces(ctx context.Context, root Location, patience time.Duration, allowed []string) (*Places, error) {
	objects, err := Open(ctx, root)
	if err != nil {
		return nil, err
	}
	if patience != 0 {
		objects.Patience = patience
	}

	places := &Places{Root: objects}
	if err := places.AllowAll(ctx, allowed); err != nil {
		return nil, errors.Join(err, places.Close())
	}
	return places, nil
}

// AllowAll is Allow for prefixes as users write them.
func (p *Places) AllowAll(ctx context.Context, prefixes []string) error {
	for _, text := range prefixes {
		prefix, err := Parse(text)
		if err != nil {
			return fmt.Errorf("‹allow_data›: %w", err)
		}
		if err := p.Allow(ctx, prefix); err != nil {
			return fmt.Errorf("‹allow_data›: %w", err)
		}
	}
	return nil
}

// Find returns the store that holds the named object, and its key there.
func (p *Places) Find(name string) (*Store, string, error) {
	if !IsOutside(name) {
		return p.Root, name, CheckKey(name)
	}
	if p.shared != nil {
		return p.shared.Find(name)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for _, allowed := range p.allowed {
		if key, inside := allowed.Location.KeyOf(name); inside && key != "" {
			return allowed, key, nil
		}
	}
	return nil, "", fmt.Errorf("%s: %w; to read it, pass ‹allow_data› %s", name, ErrNotAllowed, DataFolder(name))
}

// DataFolder is the prefix to allow for an object outside a root: its folder, less any key=value folders at the end.
func DataFolder(name string) string {
	folder, hasParent := ParentFolder(name)
	if !hasParent {
		return "/"
	}
	for strings.Contains(path.Base(folder), "=") {
		parent, hasParent := ParentFolder(folder)
		if !hasParent {
			break
		}
		folder = parent
	}
	return folder
}

// ParentFolder returns what holds an absolute path or a URL, unless that is the whole machine or a whole cloud.
func ParentFolder(name string) (string, bool) {
	parent := name[:max(strings.LastIndexByte(name, '/'), 0)]
	return parent, parent != "" && !strings.HasSuffix(parent, ":/")
}

// Name is what a catalog calls the object at a location.
func (p *Places) Name(object Location) string {
	root := p.Root.Location
	key, inside := root.KeyOf(object.String())
	if !inside {
		return object.String()
	}

	// A bucket of the same name at another endpoint is another place.
	isSamePlace := root.Join(key).Identity() == object.WithSettingsOf(root).Identity()
	if !isSamePlace {
		return object.String()
	}
	return key
}

// Close closes every store.
func (p *Places) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.Root.Close()
	for _, allowed := range p.allowed {
		err = errors.Join(err, allowed.Close())
	}
	return err
}
