package store

import (
	"context"
	"fmt"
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
	if after != "" {
		after = b.prefix + after
	}
	found, err := b.listFlat(ctx, b.prefix+folder, after, limit)
	if err != nil {
		return nil, b.sortedForBucket(err)
	}

	for i := range found {
		found[i].Key = strings.TrimPrefix(found[i].Key, b.prefix)
	}
	return found, nil
}

// listFlat lists a bucket whose own order is that of the names' bytes.
func (b *bucket) listFlat(ctx context.Context, prefix, after string, limit int) ([]Info, error) {
	request := pageRequest{prefix: prefix, from: after, size: min(limit, listPage)}
	if after != "" {
		request.size = min(request.size+1, listPage) // some servers begin at the key, not after it
	}

	var found []Info
	for len(found) < limit {
		listed, err := b.page(ctx, request)
		if err != nil {
			return nil, err
		}
		if !listed.isSorted(strings.Compare) {
			return nil, errUnsorted
		}

		for _, entry := range listed.entries {
			if entry.Key > after && entry.isObject() && len(found) < limit {
				found = append(found, entry.Info)
			}
		}
		if listed.next == "" {
			break
		}
		request.from, request.token = "", listed.next
	}
	return found, nil
}

func (b *bucket) page(ctx context.Context, request pageRequest) (page, error) {
	listed, err := b.cloud.list(ctx, request)
	if len(listed.entries) > 0 {
		progress(ctx, progressStep)
	}
	return listed, err
}
