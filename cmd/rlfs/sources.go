package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/snapshots"
)

// resolveSpec is snapshots.ResolveSpec, and also takes the address of a catalog.
func resolveSpec(text, dir string) (snapshots.Spec, error) {
	_, source := snapshots.CutSpec(text)
	if !locate.IsAddress(source) {
		return snapshots.ResolveSpec(text, dir)
	}
	absolute, err := locate.Absolute(source, dir)
	return snapshots.Spec{Text: strings.TrimSuffix(text, source) + absolute}, err
}

// prepareSources takes in the sources that are single tables.
func (a *app) prepareSources(ctx context.Context, roots *snapshots.Roots) error {
	stop := a.showIntake(roots)
	defer stop()
	return roots.Prepare(ctx)
}

// showIntake shows on a terminal how far the first reads of sources have come, until stop is called.
func (a *app) showIntake(roots *snapshots.Roots) (stop func()) {
	if !onTerminal() || !slices.ContainsFunc(roots.All(), (*snapshots.Root).IsSource) {
		return func() {}
	}

	ctx, cancel := context.WithCancel(context.Background())
	var showing sync.WaitGroup
	showing.Go(func() {
		defer a.progress.finish()
		ticks := time.Tick(200 * time.Millisecond)
		for {
			select {
			case <-ticks:
				a.showFirstStep(roots)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		showing.Wait()
	}
}

func (a *app) showFirstStep(roots *snapshots.Roots) {
	for _, root := range roots.All() {
		status := root.SourceStatus()
		if status != nil && len(status.Progress) > 0 {
			step := status.Progress[0]
			a.progress.show(display.Line(cmp.Or(step.Table, root.Name)+": "+step.Step), step.Done, step.Total)
			return
		}
	}
	a.progress.finish()
}
