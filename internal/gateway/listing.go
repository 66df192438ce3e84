package gateway

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/vfs"
)

// mostKeys is how many a page of a listing can have, as in S3.
const mostKeys = 1000

// position is where a listing goes on. Its pins keep every page at the state of the tree that the first one showed.
type position struct {
	After string            `json:"after,omitempty"`
	Pins  map[string]string `json:"pins,omitempty"`
}

// token needs no seal, since it can lead only to what its holder may read anyway.
func (p position) token() string {
	encoded, _ := json.Marshal(p) // it has only strings
	return base64.RawURLEncoding.EncodeToString(encoded)
}

var errBadToken = errInvalid("the continuation token is not one that a gateway has given")

func parseToken(token string) (position, error) {
	encoded, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return position{}, errBadToken
	}
	var p position
	if err := json.Unmarshal(encoded, &p); err != nil {
		return position{}, errBadToken
	}
	return p, nil
}

// listing is one page of keys.
type listing struct {
	prefix, delimiter string
	from              position
	most              int

	files []vfs.Item
	// folders are the common prefixes.
	folders []string
	// last is the position after the keys so far, and isCut is set if more follow.
	last  position
	isCut bool
}

var errPageIsFull = errors.New("the page is full")

// fill returns the tree's own errors.
func (l *listing) fill(ctx context.Context, tree *vfs.Tree) error {
	ctx = vfs.WithPins(ctx, l.from.Pins)
	l.last.After = l.from.After
	err := tree.Crawl(ctx, vfs.Crawl{
		Prefix:  l.prefix,
		After:   l.from.After,
		Shallow: l.delimiter == "/",
		Visit:   func(item vfs.Item) error { return l.add(item, vfs.PinsIn(ctx)) },
	})
	if errors.Is(err, errPageIsFull) {
		l.isCut = l.most > 0
		return nil
	}
	return err
}

func (l *listing) add(item vfs.Item, pins *vfs.Pins) error {
	key, isFolder := l.rolledUp(item.Key)
	if key <= l.last.After { // it is in a folder that has been given
		return nil
	}
	if l.count() == l.most {
		return errPageIsFull
	}

	if isFolder {
		l.folders = append(l.folders, key)
	} else {
		l.files = append(l.files, item)
	}
	l.last.After = key
	if l.count() == l.most { // the look for one more may leave a link, which the next page would enter again
		l.last.Pins = pins.Notes()
	}
	return nil
}

func (l *listing) count() int { return len(l.files) + len(l.folders) }

// rolledUp cuts a key after the first delimiter that follows the prefix, if there is one.
func (l *listing) rolledUp(key string) (cut string, isFolder bool) {
	start, _, hasDelimiter := strings.Cut(key[len(l.prefix):], l.delimiter)
	if l.delimiter == "" || !hasDelimiter {
		return key, false
	}
	return l.prefix + start + l.delimiter, true
}

// isEmptyAfter reports whether a failure means only that the prefix leads nowhere, which in a bucket is no error.
func (l *listing) isEmptyAfter(failure vfs.Failure) bool {
	return failure == vfs.Missing && len(l.from.Pins) == 0 && l.count() == 0
}

// explain keeps a listing that has failed from looking empty or complete.
func (l *listing) explain(failure vfs.Failure, err error) error {
	isGone := failure == vfs.Missing || failure == vfs.Stale
	switch {
	case isGone && len(l.from.Pins) > 0:
		return errInvalid("the snapshot that this listing began at cannot be read, so begin it again: %v", err)
	case failure == vfs.Invalid:
		return errInvalid("%v", err)
	default:
		return errUnavailable(fmt.Errorf("the listing of %q failed: %w", l.prefix, err))
	}
}
