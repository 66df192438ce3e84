package vfs_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
)

// take stands for a store that needs some time to answer. The tests run on synctest's clock.
func take(ctx context.Context, needed time.Duration) error {
	select {
	case <-time.After(needed):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// slowProvider takes an hour over everything.
type slowProvider struct{}

func (slowProvider) Check(ctx context.Context, _ uint64) error { return take(ctx, time.Hour) }

func (s slowProvider) Stat(ctx context.Context, number uint64) (vfs.Data, error) {
	return vfs.Data{Provider: s, Number: number}, take(ctx, time.Hour)
}

func (slowProvider) Read(ctx context.Context, _ uint64, _, _ int64) ([][]byte, error) {
	return nil, take(ctx, time.Hour)
}

func errorOf[T any](_ T, err error) error { return err }

func TestEveryWaitEndsWithinTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		tree := vfstest.New(nil)
		dir := &vfs.Dir{
			ModTime: func(ctx context.Context) (time.Time, error) { return time.Time{}, take(ctx, time.Hour) },
			Open:    func(ctx context.Context) (vfs.Listing, error) { return vfs.Listing{}, take(ctx, time.Hour) },
			Lookup:  func(ctx context.Context, _ string) (vfs.Node, error) { return nil, take(ctx, time.Hour) },
		}
		listing := vfs.Listing{Entries: func(ctx context.Context) (vfs.Entries, error) { return vfs.Entries{}, take(ctx, time.Hour) }}
		text := &vfs.Text{Page: vfs.OnePage(func(ctx context.Context) ([]byte, error) { return nil, take(ctx, time.Hour) })}

		waits := map[string]func() error{
			"Lookup":  func() error { return errorOf(tree.Lookup(ctx, dir, "x")) },
			"ModTime": func() error { return errorOf(tree.ModTime(ctx, dir)) },
			"Open":    func() error { return errorOf(tree.Open(ctx, dir)) },
			"Entries": func() error { return errorOf(tree.Entries(ctx, listing)) },
			"Render":  func() error { return errorOf(tree.Render(ctx, text, "")) },
			"Check":   func() error { return tree.Check(ctx, slowProvider{}, 1) },
			"Stat":    func() error { return errorOf(tree.Stat(ctx, slowProvider{}, 1)) },
			"Read":    func() error { return errorOf(tree.Read(ctx, slowProvider{}, 1, 0, 1)) },
		}
		for name, wait := range waits {
			began := time.Now()
			err := wait()
			if err == nil || err.Error() != "the store did not answer within the timeout" {
				t.Errorf("%s gave %v", name, err)
			}
			if waited := time.Since(began); waited != 57*time.Second {
				t.Errorf("%s waited for %v of a minute", name, waited)
			}
		}
	})
}

func TestALongTextMayTakeManyTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := &vfs.Text{Page: func(ctx context.Context, _ vfs.Base, page int) ([]byte, bool, error) {
			return []byte("x"), page < 9, take(ctx, 50*time.Second)
		}}
		if size := render(t, vfstest.New(nil), text, "").Size(); size != 10 {
			t.Errorf("the size is %d", size)
		}
	})
}

func TestADerivedFileIsNotHurried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		tree := vfstest.New(nil)
		data, err := tree.Make(ctx, vfs.Derived{Provider: slowProvider{}, Number: 7})
		if err != nil {
			t.Fatal(err)
		}

		if _, err := tree.Stat(ctx, data.Provider, data.Number); err != nil {
			t.Errorf("Stat: %v", err)
		}
		if _, err := tree.Read(ctx, data.Provider, data.Number, 0, 1); err != nil {
			t.Errorf("Read: %v", err)
		}
		if err := tree.Check(ctx, data.Provider, data.Number); err == nil {
			t.Error("Check makes nothing, and yet outlasted the timeout")
		}
	})
}

func TestOnlyReportPutsAnErrorOnRecord(t *testing.T) {
	var recorded []string
	options := vfstest.Options()
	options.Record = func(path string, failure vfs.Failure, err error) {
		if failure == vfs.Invalid && errors.Is(err, vfstest.ErrInvalid) {
			recorded = append(recorded, path)
		}
	}
	tree := vfs.New(nil, options)

	tree.Classify(vfstest.ErrInvalid)
	failure := tree.Report("/a", vfstest.ErrInvalid)
	if failure != vfs.Invalid || len(recorded) != 1 || recorded[0] != "/a" {
		t.Errorf("the failure is %v, and the record has %q", failure, recorded)
	}
}
