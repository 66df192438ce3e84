package snapshots_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func TestWhichSetsOfRootsOpen(t *testing.T) {
	one := newLake(t).Root
	two := newLake(t).Root // both folders are called lake
	copied := filepath.Join(rig.TempDir(t), "copy")
	rig.Check(t, os.CopyFS(copied, os.DirFS(one)))

	for _, test := range []struct {
		what            string
		specs           []string
		options         snapshots.Options
		named, hasWhole bool
	}{
		{what: "one", specs: []string{one}, hasWhole: true},
		{what: "one with a name", specs: []string{"a=" + one}, named: true},
		{what: "one that may get company", specs: []string{one}, options: snapshots.Options{Named: true}, named: true},
		{what: "a lake beside its copy", specs: []string{one, copied}, named: true},
		{what: "a union of one", specs: []string{one}, options: snapshots.Options{Union: true}, named: true, hasWhole: true},
	} {
		roots := testlake.Open(t, test.options, test.specs...)
		assert.Equal(t, test.what+": whether it is named", roots.Named(), test.named)
		assert.Equal(t, test.what+": whether it is one lake", roots.Whole() != nil, test.hasWhole)
	}

	for words, specs := range map[string][]string{
		"no root is given":            nil,
		"is given twice":              {"a=" + one, "b=" + one},
		"are both named lake":         {one, two},
		"are both named a":            {"a=" + one, "A=" + two},
		`"a,b" cannot name a root`:    {"a,b=" + one},
		"every row would count twice": {one, copied},
	} {
		assert.FailsAs(t, assert.ErrOf(snapshots.Open(ctx, specs, snapshots.Options{Union: true})), snapshots.ErrUsage, words)
	}
	assert.FailsAs(t, assert.ErrOf(snapshots.Open(ctx, []string{rig.TempDir(t)}, snapshots.Options{})), fs.ErrNotExist, "there is no lake here")
}

func TestReload(t *testing.T) {
	a := "a=" + newLake(t).Root
	b := "b=" + newLake(t).Root
	roots := testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, a, b)
	first := roots.Root("a")
	before := assert.Must(roots.Whole().Head(ctx))
	retired, stop := roots.OnRetired()
	defer stop()

	assert.FailsAs(t, roots.Reload(ctx, []string{a, a}), snapshots.ErrUsage, "given twice")
	rig.Check(t, before.Check(ctx))
	assert.Equal(t, "the retirements after a refusal", len(retired), 0)

	rig.Check(t, roots.Reload(ctx, []string{a}))
	assert.Equal(t, "whether the root that stays is the same", roots.Root("a") == first, true)
	assert.Equal(t, "the retirements after a root has left", len(retired), 1)
	assert.FailsAs(t, before.Check(ctx), snapshots.ErrNotFound, "the root b has been removed")

	rig.Check(t, roots.Reload(ctx, []string{a, b}))
	after := assert.Must(roots.Whole().Head(ctx))
	assert.Equal(t, "the label once it is back", after.Label(), before.Label())
	assert.Equal(t, "whether the points pass for the same", after.RootsID() == before.RootsID(), false)

	rig.Check(t, roots.Reload(ctx, []string{a, "c=" + rig.TempDir(t)}))
	assert.Fails(t, assert.ErrOf(roots.Whole().Head(ctx)), "root c: ")
	assert.Fails(t, roots.Check(ctx), "c: ")
}

func TestARootThatHasNeverBeenReachedHasNoIDAndNoData(t *testing.T) {
	a := "a=" + newLake(t).Root
	roots := testlake.Open(t, snapshots.Options{Logger: quiet}, a)
	assert.NoError(t, roots.Reload(ctx, []string{a, "b=" + rig.TempDir(t)}))
	root := roots.Root("b")

	assert.Equal(t, "its id", root.LakeID(), "")
	assert.FailsAs(t, assert.ErrOf(root.Data().Checksums(ctx, "data/x", 0, 1)), snapshots.ErrUnavailable, "the root b had not been reached")
}

func TestTheKindsOfHead(t *testing.T) {
	written := newLake(t)
	patient := testlake.Open(t, snapshots.Options{MaxStaleness: new(time.Hour)}, written.Root).Whole()
	prompt := open(t, written)

	written.Apply(create("t", "id INT"))
	assert.Equal(t, "a local root's Known", assert.Must(prompt.Known(ctx)).Label(), "0")
	assert.Equal(t, "a local root's Head", assert.Must(prompt.Head(ctx)).Label(), "1")
	assert.Equal(t, "Head within the staleness", assert.Must(patient.Head(ctx)).Label(), "0")
	assert.Equal(t, "Recent within the staleness", assert.Must(patient.Recent(ctx)).Label(), "0")
	assert.Equal(t, "Latest", assert.Must(patient.Latest(ctx)).Label(), "1")

	written.Apply(create("u", "id INT"))
	assert.Equal(t, "a number past the known head", assert.Must(patient.At(ctx, "2")).Label(), "2")
}

func TestAnUnreachableRootMattersOnlyForTablesThatItMayHave(t *testing.T) {
	here := newLake(t, create("near", "id INT"))
	away := filepath.Join(rig.TempDir(t), "away")
	rig.Check(t, os.CopyFS(away, os.DirFS(newLake(t, create("far", "id INT")).Root)))
	lake := testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, "a="+here.Root, "b="+away).Whole()
	rig.Check(t, os.Rename(away, away+".moved"))
	here.Apply(create("new", "id INT"))

	assert.Equal(t, "the head for a table of the other", assert.Must(lake.HeadFor(ctx, named("near"))).Label(), "a-2,b-1")
	assert.Equal(t, "the recent head", assert.Must(lake.Recent(ctx)).Label(), "a-2,b-1")
	for what, err := range map[string]error{
		"the head":                   assert.ErrOf(lake.Head(ctx)),
		"the head for its own table": assert.ErrOf(lake.HeadFor(ctx, named("near"), named("far"))),
		"the head for an unknown":    assert.ErrOf(lake.HeadFor(ctx, named("unknown"))),
	} {
		assert.Fails(t, err, "root b: ")
		assert.Equal(t, "whether an outage looks like a missing file in "+what, errors.Is(err, fs.ErrNotExist), false)
	}
}
