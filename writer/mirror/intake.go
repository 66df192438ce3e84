package mirror

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/gc"
	"github.com/rlfs/rlfs/writer/internal/importer"
)

// change runs work as the only one, in any process, that may add to a mirror. Work gets the mirror's present state.
func (m *mirror) change(ctx context.Context, work func(*catalog.Catalog) error) error {
	m.writing.Lock()
	defer m.writing.Unlock()
	unlock, err := m.file.Lock(ctx)
	if err != nil {
		return m.judge(err)
	}
	defer unlock()

	state, err := m.refresh(ctx)
	if errors.Is(err, lsm.ErrNoLake) {
		state, err = m.create(ctx)
	}
	if err != nil {
		return err
	}
	return m.judge(work(state))
}

func (m *mirror) create(ctx context.Context) (*catalog.Catalog, error) {
	if err := lsm.Create(ctx, m.places.Root); err != nil {
		return nil, err
	}
	return m.refresh(ctx)
}

// intake is one run of the importer over a mirror, within mirror.change.
type intake struct {
	*shop
	mirror  *mirror
	table   int64
	name    names.Table
	log     *lsm.Writer
	objects atomic.Uint64
}

// run adds those of some versions that come after the mirror's last.
func (in *intake) run(ctx context.Context, state lakes.State, versions lakes.Versions) error {
	if err := in.intakes.Acquire(ctx, 1); err != nil {
		return err
	}
	defer in.intakes.Release(1)

	reader, err := lsm.OpenReader(ctx, in.mirror.places.Root, in.Caches)
	if err != nil {
		return err
	}
	in.log, err = reader.Acquire(ctx, &records.WriterInfo{}, in.Logger)
	if err != nil {
		return err
	}
	defer in.log.Abandon()

	importErr := in.bringOver(ctx, state, versions)
	closeErr := in.log.Close(ctx)
	_, refreshErr := in.mirror.refresh(ctx) // even a run that failed may have added some versions
	if importErr != nil {
		return importErr
	}
	return errors.Join(closeErr, refreshErr)
}

func (in *intake) bringOver(ctx context.Context, state lakes.State, versions lakes.Versions) error {
	tools := *in.tools
	tools.Data = catalog.NewData(in.mirror.places, in.Cache, nil, in.read)
	tools.NewObject = in.newObject
	job := tools.NewJob()
	defer job.Close()
	unwatch := in.board.watch(job, in.name)
	defer unwatch()

	job.Begin("reading metadata", 0)
	source, err := state.Open(ctx, versions)
	if err != nil {
		return err
	}
	defer source.Close(ctx)

	err = importer.Mirror(ctx, importer.Writer{Job: job, Read: in.read, Commit: in.commit, Allow: in.allow}, source, in.table)
	for _, notice := range job.Notices() {
		in.board.notice("%s", notice)
	}
	return err
}

func (in *intake) newObject(extension string) string {
	return gc.ObjectKey(in.log.View().Lake(), lsm.Serial{Epoch: in.log.Epoch(), Count: in.objects.Add(1)}, extension)
}

func (in *intake) allow(ctx context.Context, prefix store.Location, _ bool) error {
	return in.Places.Allow(ctx, prefix)
}

func (in *intake) read(ctx context.Context, work func(*catalog.Catalog) error) error {
	view, release := in.log.Pin()
	defer release()

	current, err := catalog.Open(ctx, view)
	if err != nil {
		return err
	}
	return work(current)
}

// commit also publishes, since each version of a mirror is of use on its own.
func (in *intake) commit(ctx context.Context, change func(context.Context, *catalog.Txn) error) error {
	batch, release := in.log.Begin()
	defer release()
	txn, err := catalog.Begin(ctx, batch)
	if err != nil {
		return err
	}

	if err := change(ctx, txn); err != nil {
		return err
	}
	if err := txn.Publish(ctx, txn.Head.Import.Snapshot); err != nil {
		return err
	}
	if err := txn.Finish(); err != nil {
		return err
	}
	return in.log.Commit(batch)
}
