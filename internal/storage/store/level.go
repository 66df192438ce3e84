package store

import (
	"context"
	"slices"
)

// Level is one page of what lies directly in a folder.
type Level struct {
	Objects []Info
	// Folders are keys that end in a slash. On a disk, and in a bucket that keeps stand-ins for them, some may be empty.
	Folders []string
	// Links are those of the Folders that are links on a disk.
	Links []string
	// Next is the token for the next page. It is empty after the last.
	Next string
}

// ListLevel returns a page of at most limit things that lie directly in a folder ("" or ending in "/"). The token is
// empty for the first page. Pages follow the server's order, and any may be short, but only the last is empty.
// Some servers name a folder on more than one page.
func (s *Store) ListLevel(ctx context.Context, folder, token string, limit int) (Level, error) {
	for {
		var level Level
		err := s.retrier(&s.counted.Lists).retry(ctx, func(ctx context.Context) (err error) {
			level, err = s.backend.ListLevel(ctx, folder, token, min(limit, listPage))
			return err
		})
		if err != nil {
			return Level{}, s.describe("list", folder, err)
		}

		isEmpty := len(level.Objects) == 0 && len(level.Folders) == 0
		if !isEmpty || level.Next == "" {
			return level, nil
		}
		token = level.Next
	}
}

// WholeLevel returns all that lies directly in a folder, each once and in key order. It calls check with the count
// so far, and stops if that fails.
func (s *Store) WholeLevel(ctx context.Context, folder string, check func(count int) error) (Level, error) {
	var whole Level
	for {
		page, err := s.ListLevel(ctx, folder, whole.Next, listPage)
		if err != nil {
			return Level{}, err
		}
		whole.Objects = append(whole.Objects, page.Objects...)
		whole.Folders = append(whole.Folders, page.Folders...)
		whole.Links = append(whole.Links, page.Links...)
		whole.Next = page.Next

		if err := check(len(whole.Objects) + len(whole.Folders)); err != nil {
			return Level{}, err
		}
		if whole.Next == "" {
			break
		}
	}

	slices.SortFunc(whole.Objects, compareKeys)
	slices.Sort(whole.Folders)
	whole.Folders = slices.Compact(whole.Folders)
	return whole, nil
}

// Peek opens a place without allowing it, to see what lies there. The caller closes the store.
func (p *Places) Peek(ctx context.Context, place Location) (*Store, error) {
	opened, err := Open(ctx, place.WithSettingsOf(p.Root.Location))
	if err != nil {
		return nil, err
	}
	opened.Patience = p.Root.Patience
	opened.counted = p.Root.counted
	return opened, nil
}
