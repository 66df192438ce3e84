package delta

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Open replays the log through some versions.
func (s *state) Open(ctx context.Context, versions lakes.Versions) (lakes.Source, error) {
	if err := s.checkVersions(ctx, versions); err != nil {
		return nil, err
	}

	var opened *source
	err := s.history.retryIfChanged(ctx, func() (err error) {
		opened, err = s.openAroundDamage(ctx, versions)
		return err
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// checkVersions refuses versions that were described before the table was replaced.
func (s *state) checkVersions(ctx context.Context, versions lakes.Versions) error {
	if err := s.history.outline(versions).Check(); err != nil {
		return err
	}

	ours, err := s.Describe(ctx, idsOf(versions))
	if err != nil {
		return err
	}

	for i, version := range versions {
		if version.Stamp != ours[i].Stamp {
			return fault.NotFound.Errorf("version %d of the Delta table %s has been replaced by another", version.ID, s.history.folder.Location)
		}
	}
	return nil
}

func idsOf(versions lakes.Versions) []int64 {
	ids := make([]int64, len(versions))
	for i, version := range versions {
		ids[i] = version.ID
	}
	return ids
}

// openAroundDamage does without a damaged checkpoint if the log has another way, as Spark does.
func (s *state) openAroundDamage(ctx context.Context, versions lakes.Versions) (*source, error) {
	const mostAvoided = 3

	var avoided []string
	var damage error
	for len(avoided) <= mostAvoided {
		legs, _, err := s.history.routeTo(ctx, idsOf(versions), avoided)
		if damage != nil && fault.KindOf(err) != fault.Failed {
			return nil, damage
		}
		if err != nil {
			return nil, err
		}

		r := &replay{history: s.history, builder: newBuilder(s.history.table, versions)}
		opened, err := r.run(ctx, legs)
		if r.damagedCheckpoint != nil {
			avoided = append(avoided, r.damagedCheckpoint.key())
			damage = err
			continue
		}
		if err != nil {
			return nil, err
		}

		if damage != nil {
			s.history.access.Notice("a checkpoint was passed over, and the commits before it were read instead: %v", damage)
		}
		return opened, nil
	}
	return nil, damage
}

// replay follows one route, and shows each version on it to a builder.
type replay struct {
	*history
	builder *builder
	current *snapshot
	// damagedCheckpoint is set if that is what the replay failed on.
	damagedCheckpoint *checkpoint
}

func (r *replay) run(ctx context.Context, legs []leg) (*source, error) {
	for _, l := range legs {
		if err := r.start(ctx, l); err != nil {
			return nil, err
		}
		if err := r.builder.jumpTo(r.current); err != nil {
			return nil, err
		}

		for rest := l.commits; len(rest) > 0; {
			size := r.batchSize(rest)
			if err := r.applyAll(ctx, rest[:size]); err != nil {
				return nil, err
			}
			rest = rest[size:]
		}
	}

	r.keep(r.current)
	return r.builder.finish(), nil
}

func (r *replay) start(ctx context.Context, l leg) (err error) {
	if l.checkpoint == nil {
		r.current = l.snapshot.clone()
		return nil
	}

	r.current, err = r.readCheckpoint(ctx, *l.checkpoint)
	if errors.Is(err, errDamaged) {
		r.damagedCheckpoint = l.checkpoint
	}
	return err
}

// batchSize is how many of some commits fit in memory together. It is at least one.
func (r *replay) batchSize(files []commitFile) int {
	room := r.access.Memory / 4
	for i, file := range files {
		room -= costOf(file)
		if room < 0 {
			return max(i, 1)
		}
	}
	return len(files)
}

func (r *replay) applyAll(ctx context.Context, files []commitFile) error {
	commits := make([]*commit, len(files))
	err := r.access.Each(ctx, readingStep, len(files), func(ctx context.Context, i int) (err error) {
		commits[i], err = r.readCommit(ctx, files[i])
		return err
	})
	if err != nil {
		return err
	}

	for _, c := range commits {
		r.current.apply(c)
		if err := r.access.CheckFileCount(len(r.current.files)); err != nil {
			return fmt.Errorf("version %d of the Delta table %s: %w", c.version.ID, r.folder.Location, err)
		}
		if err := r.builder.stepTo(r.current, c); err != nil {
			return err
		}
	}
	return nil
}
