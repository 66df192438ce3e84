package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/rlfs/rlfs/snapshots"
)

// readRootsFile returns the roots in the roots file, where a path starts at that file's folder.
func (r *readerFlags) readRootsFile() ([]snapshots.Spec, error) {
	if r.rootsFile == "" {
		return nil, nil
	}
	text, err := os.ReadFile(r.rootsFile)
	if err != nil {
		return nil, err
	}

	const byteOrderMark = "\uFEFF"
	lines := strings.Split(strings.TrimPrefix(string(text), byteOrderMark), "\n")

	var specs []snapshots.Spec
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}

		spec, err := resolveSpec(line, filepath.Dir(r.rootsFile))
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", r.rootsFile, i+1, err)
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// reload rereads the roots file.
func (r *readerFlags) reload(ctx context.Context, roots *snapshots.Roots) error {
	specs, lakeless, err := r.specs()
	if err != nil {
		return err
	}
	for _, remark := range lakeless {
		r.logger.Warn(remark)
	}

	if err := roots.Reload(ctx, specs); err != nil {
		return err
	}
	roots.WarnOfUnreachableData(ctx)
	r.logger.Info("the roots file has been reread", "roots", len(specs))
	return nil
}

// reloadOnHangup rereads the roots file at each SIGHUP, until stop is called. Without a roots file, a hangup ends the returned context.
func (r *readerFlags) reloadOnHangup(ctx context.Context, roots *snapshots.Roots) (_ context.Context, stop func()) {
	if r.rootsFile == "" {
		return untilHangup(ctx)
	}

	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	ctx, cancel := context.WithCancel(ctx)
	var reloading sync.WaitGroup
	reloading.Go(func() { r.reloadAtEach(ctx, hangups, roots) })
	return ctx, func() {
		cancel()
		reloading.Wait()
	}
}

func (r *readerFlags) reloadAtEach(ctx context.Context, hangups <-chan os.Signal, roots *snapshots.Roots) {
	for {
		select {
		case <-hangups:
		case <-ctx.Done():
			return
		}

		if err := r.reload(ctx, roots); err != nil {
			r.logger.Error("the roots stay as they were", "error", err)
		}
	}
}

func untilHangup(ctx context.Context) (_ context.Context, stop func()) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
