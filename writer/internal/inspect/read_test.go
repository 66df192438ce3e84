package inspect_test

import (
	"testing"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/testlake"
	"github.com/rlfs/rlfs/writer/internal/inspect"
)

func TestAQuestionIsAskedAgainIfGCTakesAnSST(t *testing.T) {
	lake := testlake.New(t)
	asked := 0
	head, err := inspect.AskForNumber(t.Context(), lake.Root, inspect.Options{}, func(_ *store.Store, current *catalog.Catalog) (*int64, error) {
		asked++
		if asked > 1 {
			return &current.Head.Snapshot, nil
		}

		lake.Apply(createTable)
		_, log := acquire(t, lake.Root, &records.WriterInfo{})
		assert.NoError(t, log.Purge(t.Context()))
		return nil, lsm.ErrStale
	})
	assert.NoError(t, err)
	assert.Equal(t, "the head", *head, 1)
}

func TestAnSSTThatTheNewestManifestMissesIsDamage(t *testing.T) {
	_, err := inspect.AskForNumber(t.Context(), testlake.New(t).Root, inspect.Options{}, func(*store.Store, *catalog.Catalog) (*int64, error) {
		return nil, lsm.ErrStale
	})
	assert.FailsAs(t, err, lsm.ErrDamaged, "an SST is missing")
}

func TestAnUnreadableRootIsRefusedInAReadersWords(t *testing.T) {
	unfinished := t.TempDir()
	objects := assert.Must(store.Open(t.Context(), assert.Must(store.Parse(unfinished))))
	defer objects.Close()
	assert.NoError(t, lsm.Create(t.Context(), objects))

	for root, words := range map[string]string{
		unfinished:              "has not finished",
		t.TempDir():             "there is no lake here",
		t.TempDir() + "/absent": "make a lake there",
	} {
		_, want := snapshots.Open(t.Context(), []string{root}, snapshots.Options{})
		assert.Fails(t, want, words)
		_, err := inspect.Describe(t.Context(), root, inspect.Options{})
		assert.Fails(t, err, want.Error())
	}
}
