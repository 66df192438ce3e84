package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// pageRequest asks a cloud for one page of the names under a prefix.
type pageRequest struct {
	prefix string
	// from is where the first page should begin. A server may begin at it, just after it, or ignore it.
	from string
	// token is the next of the page before.
	token string
	size  int
	// oneLevel asks for each subfolder as one entry. The entries are then in no order.
	oneLevel bool
}

// page is a cloud's reply. Its keys are whole names.
type page struct {
	entries []entry
	next    string
}

type entry struct {
	Info
	isFolder bool
}

// isObject is false for a stand-in for a folder, which consoles make as a key that ends in a slash.
func (e entry) isObject() bool { return !e.isFolder && !strings.HasSuffix(e.Key, "/") }

var errUnsorted = fmt.Errorf("%w: it does not list keys in order, so objects could be missed", ErrRefused)

func (p page) isSorted(compare func(a, b string) int) bool {
	return slices.IsSortedFunc(p.entries, func(a, b entry) int { return compare(a.Key, b.Key) })
}

func (b *bucket) List(ctx context.Context, folder, after string, limit int) ([]Info, error) {
	if limit <= 0 {
		return nil, nil
	}
	if after != "" {
		after = b.prefix + after
	}

	list := b.listFlat
	if b.mayBeTree {
		list = b.listTree
	}
	found, err := list(ctx, b.prefix+folder, after, limit)
	if err != nil {
		return nil, b.classifyForBucket(err)
	}

	for i := range found {
		found[i].Key = strings.TrimPrefix(found[i].Key, b.prefix)
	}
	return found, nil
}

// listFlat lists a bucket whose own order is that of the names' bytes.
func (b *bucket) listFlat(ctx context.Context, prefix, after string, limit int) ([]Info, error) {
	var found []Info
	for entry, err := range b.scan(ctx, firstPage(prefix, after, limit)) {
		if err != nil {
			return nil, err
		}

		if entry.Key > after && entry.isObject() {
			found = append(found, entry.Info)
		}
		if len(found) == limit {
			break
		}
	}
	return found, nil
}

func firstPage(prefix, after string, limit int) pageRequest {
	if after != "" {
		limit++ // some servers begin at the key, not after it
	}
	return pageRequest{prefix: prefix, from: after, size: min(limit, listPage)}
}

// scan yields entries in the server's order, and asks for a page only when it is needed.
func (b *bucket) scan(ctx context.Context, request pageRequest) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		for {
			listed, err := b.page(ctx, request)
			if err != nil {
				yield(entry{}, err)
				return
			}

			for _, entry := range listed.entries {
				if !yield(entry, nil) {
					return
				}
			}
			if listed.next == "" {
				return
			}
			request = pageRequest{prefix: request.prefix, token: listed.next, size: listPage}
		}
	}
}

func (b *bucket) page(ctx context.Context, request pageRequest) (page, error) {
	listed, err := b.cloud.list(ctx, request)
	if err != nil {
		return page{}, err
	}
	if len(listed.entries) > 0 {
		progress(ctx, progressStep)
	}

	isTree := b.mayBeTree && listed.isSorted(compareAsTree)
	if !isTree && !listed.isSorted(strings.Compare) {
		return page{}, errUnsorted
	}
	return listed, nil
}
