package icebergrest

import (
	"context"
	"errors"
	"net/url"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const (
	pageSize = "1000"
	// maxPages ends a listing that would go on for ever.
	maxPages = 100_000
)

// listing is a page of namespaces or of tables, or all the pages together.
type listing struct {
	Namespaces  []namespace
	Identifiers []struct{ Name string }
	Next        string `json:"next-page-token"`
}

// list follows the pages to the last, and adds to the query as it goes.
func (c *catalog) list(ctx context.Context, address string, query url.Values) (listing, error) {
	query.Set("pageSize", pageSize)
	query.Set("pageToken", "") // without which a catalog must send all in one reply

	var all listing
	var bytes int64
	seen := map[string]bool{}
	for {
		got, err := c.send(ctx, request{url: address, query: query})
		if err != nil {
			return listing{}, err
		}
		var page listing
		if err := got.decode(&page); err != nil {
			return listing{}, err
		}

		all.Namespaces = append(all.Namespaces, page.Namespaces...)
		all.Identifiers = append(all.Identifiers, page.Identifiers...)
		if page.Next == "" {
			return all, nil
		}

		bytes += int64(len(got.body))
		if bytes > c.maxReply {
			return listing{}, fault.Invalid.Errorf("the catalog's listing does not fit in the budget of memory; raise ‹memory›")
		}
		if seen[page.Next] || len(seen) == maxPages {
			return listing{}, errors.New("the catalog's listing has no last page")
		}
		seen[page.Next] = true
		query.Set("pageToken", page.Next)
	}
}
