package lsm

import (
	"context"
	"errors"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Check reads every manifest and log entry under a root, and every SST of its current state. It calls
// report for each damaged object, and fails only if it cannot go on. Even then, it returns how many
// objects it has checked.
func Check(ctx context.Context, objects *store.Store, caches *Caches, report func(key string, problem error)) (checked int, err error) {
	c := &checker{objects: objects, report: report}
	err = c.run(ctx, caches)
	return c.checked, err
}

type checker struct {
	objects *store.Store
	report  func(key string, problem error)
	checked int
}

func (c *checker) run(ctx context.Context, caches *Caches) error {
	if err := c.checkFolder(ctx, ManifestFolder); err != nil {
		return err
	}
	if err := c.checkFolder(ctx, LogFolder); err != nil {
		return err
	}

	reader, err := OpenReader(ctx, c.objects, caches)
	if err != nil {
		return err
	}
	view := reader.View()
	for {
		c.checkFences(ctx, view)
		missing, err := c.checkSSTs(ctx, view)
		if err != nil {
			return err
		}
		if missing == "" {
			return nil
		}

		// A running gc may have taken the SST, and then a newer manifest does without it.
		view, err = reader.Reload(ctx, view, ErrStale)
		if errors.Is(err, ErrDamaged) {
			c.report(missing, err)
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// note takes the result of reading an object. It returns the error if that says nothing about the object.
func (c *checker) note(key string, err error) error {
	c.checked++
	switch {
	case errors.Is(err, ErrDamaged), errors.Is(err, store.ErrSize):
		c.report(key, err)
		return nil
	case errors.Is(err, store.ErrNotFound): // a running gc may take what was just listed
		return nil
	}
	return err
}

func (c *checker) checkFolder(ctx context.Context, folder string) error {
	for info, err := range c.objects.Walk(ctx, folder, "") {
		if err != nil {
			return err
		}
		if err := c.note(info.Key, c.read(ctx, info.Key)); err != nil {
			return err
		}
	}
	return nil
}

// read reads a manifest or a log entry, and passes over any other object.
func (c *checker) read(ctx context.Context, key string) error {
	if name, ok := parseManifestKey(key); ok {
		_, err := readManifest(ctx, c.objects, name)
		return err
	}
	if seq, ok := parseSlotKey(key); ok {
		_, err := readEntry(ctx, c.objects, seq)
		return err
	}
	return nil
}

func (c *checker) checkFences(ctx context.Context, view *View) {
	for _, seq := range view.fences {
		_, err := readEntry(ctx, c.objects, seq)
		if errors.Is(err, store.ErrNotFound) {
			c.report(slotKey(seq), damaged("it is missing, and it is what stops a deposed writer"))
		}
	}
}

// checkSSTs returns the key of one that is missing, if any is.
func (c *checker) checkSSTs(ctx context.Context, view *View) (missing string, _ error) {
	for _, sst := range view.ssts() {
		err := sst.check(ctx)
		if errors.Is(err, ErrStale) {
			missing = sst.Key
			continue
		}
		if err := c.note(sst.Key, err); err != nil {
			return "", err
		}
	}
	return missing, nil
}

func (s *sst) check(ctx context.Context) error {
	alone := layer{run: &run{ssts: []*sst{s}}}
	it := newIterator(ctx, []layer{alone}, "", lastKey)
	it.keepDeletes = true

	var pairs int64
	var previous string
	for it.Next() {
		if it.Key() <= previous {
			return damagedAt(s.object, "its keys are out of order")
		}
		previous = it.Key()
		pairs++
	}
	if err := it.Err(); err != nil {
		return err
	}
	if pairs != s.Pairs {
		return damagedAt(s.object, "it has %d keys, not the %d on record", pairs, s.Pairs)
	}
	return nil
}
