//go:build !linux

package fsnode

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/snapshots"
)

var errNoMounts = fmt.Errorf("a lake can be mounted only on Linux: %w", errors.ErrUnsupported)

// Mount is a mounted tree. There are none on this system.
type Mount struct{}

// Start fails with errors.ErrUnsupported on this system.
func Start(roots *snapshots.Roots, point string, options Options) (*Mount, error) {
	return nil, errNoMounts
}

// Wait fails with errors.ErrUnsupported on this system.
func (m *Mount) Wait(ctx context.Context) error { return errNoMounts }

// IsMounted reports false on this system.
func IsMounted(point, root string) bool { return false }

// Unmount fails with errors.ErrUnsupported on this system.
func Unmount(point string, lazy bool) error { return errNoMounts }

// Warm fails with errors.ErrUnsupported on this system.
func Warm(ctx context.Context, paths []string, progress func(done, total int64)) (files, bytes int64, err error) {
	return 0, 0, errNoMounts
}
