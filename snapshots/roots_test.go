package snapshots_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/snapshots"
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
		equal(t, test.what+": whether it is named", roots.Named(), test.named)
		equal(t, test.what+": whether it is one lake", roots.Whole() != nil, test.hasWhole)
	}

	for words, specs := range map[string][]string{
		"no root is given":            nil,
		"is given twice":              {"a=" + one, "b=" + one},
		"are both named lake":         {one, two},
		"are both named a":            {"a=" + one, "A=" + two},
		`"a,b" cannot name a root`:    {"a,b=" + one},
		"every row would count twice": {one, copied},
	} {
		failsWith(t, errOf(snapshots.Open(ctx, specs, snapshots.Options{Union: true})), snapshots.ErrUsage, words)
	}
	failsWith(t, errOf(snapshots.Open(ctx, []string{rig.TempDir(t)}, snapshots.Options{})), fs.ErrNotExist, "there is no lake here")
}

func TestReload(t *testing.T) {
	a := "a=" + newLake(t).Root
	b := "b=" + newLake(t).Root
	roots := testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, a, b)
	first := roots.Root("a")
	before := must(roots.Whole().Head(ctx))
	retired, stop := roots.OnRetired()
	defer stop()

	failsWith(t, roots.Reload(ctx, []string{a, a}), snapshots.ErrUsage, "given twice")
	rig.Check(t, before.Check(ctx))
	equal(t, "the retirements after a refusal", len(retired), 0)

	rig.Check(t, roots.Reload(ctx, []string{a}))
	equal(t, "whether the root that stays is the same", roots.Root("a") == first, true)
	equal(t, "the retirements after a root has left", len(retired), 1)
	failsWith(t, before.Check(ctx), snapshots.ErrNotFound, "the root b has been removed")

	rig.Check(t, roots.Reload(ctx, []string{a, b}))
	after := must(roots.Whole().Head(ctx))
	equal(t, "the label once it is back", after.Label(), before.Label())
	equal(t, "whether the points pass for the same", after.RootsID() == before.RootsID(), false)

	rig.Check(t, roots.Reload(ctx, []string{a, "c=" + rig.TempDir(t)}))
	failsWith(t, errOf(roots.Whole().Head(ctx)), nil, "root c: ")
	failsWith(t, roots.Check(ctx), nil, "c: ")
}

func TestTheKindsOfHead(t *testing.T) {
	written := newLake(t)
	patient := testlake.Open(t, snapshots.Options{MaxStaleness: new(time.Hour)}, written.Root).Whole()
	prompt := open(t, written)

	written.Apply(create("t", "id INT"))
	equal(t, "a local root's Known", must(prompt.Known(ctx)).Label(), "0")
	equal(t, "a local root's Head", must(prompt.Head(ctx)).Label(), "1")
	equal(t, "Head within the staleness", must(patient.Head(ctx)).Label(), "0")
	equal(t, "Recent within the staleness", must(patient.Recent(ctx)).Label(), "0")
	equal(t, "Latest", must(patient.Latest(ctx)).Label(), "1")

	written.Apply(create("u", "id INT"))
	equal(t, "a number past the known head", must(patient.At(ctx, "2")).Label(), "2")
}

func TestAnUnreachableRootMattersOnlyForTablesThatItMayHave(t *testing.T) {
	here := newLake(t, create("near", "id INT"))
	away := filepath.Join(rig.TempDir(t), "away")
	rig.Check(t, os.CopyFS(away, os.DirFS(newLake(t, create("far", "id INT")).Root)))
	lake := testlake.Open(t, snapshots.Options{Union: true, Logger: quiet}, "a="+here.Root, "b="+away).Whole()
	rig.Check(t, os.Rename(away, away+".moved"))
	here.Apply(create("new", "id INT"))

	equal(t, "the head for a table of the other", must(lake.HeadFor(ctx, named("near"))).Label(), "a-2,b-1")
	equal(t, "the recent head", must(lake.Recent(ctx)).Label(), "a-2,b-1")
	for what, err := range map[string]error{
		"the head":                   errOf(lake.Head(ctx)),
		"the head for its own table": errOf(lake.HeadFor(ctx, named("near"), named("far"))),
		"the head for an unknown":    errOf(lake.HeadFor(ctx, named("unknown"))),
	} {
		failsWith(t, err, nil, "root b: ")
		equal(t, "whether an outage looks like a missing file in "+what, errors.Is(err, fs.ErrNotExist), false)
	}
}
