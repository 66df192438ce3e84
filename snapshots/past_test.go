package snapshots_test

import (
	"errors"
	"io/fs"
	"testing"
	"time"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

func threeSnapshots(t *testing.T) *testlake.Lake {
	return newLake(t, create("t", "id INT"), create("u", "id INT"), create("v", "id INT"))
}

func TestLabels(t *testing.T) {
	a := threeSnapshots(t)
	b := newLake(t, create("t", "id INT"))
	single := open(t, a)
	both := testlake.Open(t, snapshots.Options{Union: true}, "a="+a.Root, "eu-1="+b.Root).Whole()

	equal(t, "a number", must(single.At(ctx, "2")).Label(), "2")
	for label, want := range map[string]string{"a-3,eu-1-0": "a-3,eu-1-0", "eu-1-1,a-0": "a-0,eu-1-1", "eu-1-1": "eu-1-1"} {
		equal(t, label, must(both.At(ctx, label)).Label(), want)
	}

	for _, label := range []string{"", "x", "-1", "02", "+2", "2 ", "1,2", "lake-2", "99999999999999999999"} {
		failsWith(t, errOf(single.At(ctx, label)), snapshots.ErrNotFound, "a snapshot is a number")
	}
	for _, label := range []string{"", "2", "-2", "a-", "a-1,", "a-1,a-2", "A-1", "eu-1", "a--1"} {
		failsWith(t, errOf(both.At(ctx, label)), snapshots.ErrNotFound, "such as a-0,eu-1-0")
	}
	failsWith(t, errOf(both.At(ctx, "a-3,eu-1-2")), fs.ErrNotExist, "there is no snapshot 2; the newest is 1")

	roots := testlake.Open(t, snapshots.Options{}, "a="+a.Root)
	equal(t, "a lone root's number", must(roots.At(ctx, "2")).Label(), "2")
	equal(t, "its name and number", must(roots.At(ctx, "a-2")).Label(), "a-2")
}

func TestAnExpiredSnapshotIsToldFromOneThatNeverWas(t *testing.T) {
	written := threeSnapshots(t)
	lake := open(t, written)
	held := must(lake.At(ctx, "2"))
	written.Apply(tag("kept", 1))
	written.Apply(keepLast(1))

	err := errOf(lake.At(ctx, "2"))
	failsWith(t, err, snapshots.ErrExpired, "snapshot 2 has expired")
	failsWith(t, err, snapshots.ErrNotFound, "")
	failsWith(t, held.Check(ctx), snapshots.ErrExpired, "")
	failsWith(t, errOf(held.Table(ctx, named("t"))), snapshots.ErrExpired, "")
	equal(t, "whether a future one has expired", errors.Is(errOf(lake.At(ctx, "9")), snapshots.ErrExpired), false)

	rig.Check(t, must(lake.At(ctx, "1")).Check(ctx))
	equal(t, "the kept snapshots", must(must(lake.Head(ctx)).Parts[0].Kept(ctx)), []int64{1, 3})
}

func TestTimes(t *testing.T) {
	a := threeSnapshots(t)
	lake := open(t, a)
	timeOf := func(label string) time.Time { return must(must(lake.At(ctx, label)).Time(ctx)) }
	second := timeOf("2")

	written, _ := snapshots.ParseInstant(snapshots.FormatTime(second))
	equal(t, "at a snapshot's time, as the log writes it", must(lake.AtTime(ctx, written)).Label(), "2")
	equal(t, "just before", must(lake.AtTime(ctx, second.Add(-time.Microsecond))).Label(), "1")
	failsWith(t, errOf(lake.AtTime(ctx, timeOf("0").Add(-time.Microsecond))), snapshots.ErrNotFound, "no snapshot that is kept is as old")

	b := newLake(t, create("t", "id INT"))
	a.Apply(create("w", "id INT"))
	equal(t, "after a commit that was not yet known", must(lake.AtTime(ctx, time.Now().Add(time.Hour))).Label(), "4")

	both := union(t, a, b)
	ofB := must(must(both.At(ctx, "b-1")).Time(ctx))
	equal(t, "in a union", must(both.AtTime(ctx, ofB)).Label(), "a-3,b-1")
	equal(t, "the time of a union's point", must(must(both.At(ctx, "a-3,b-1")).Time(ctx)), ofB)
	failsWith(t, errOf(both.AtTime(ctx, second)), snapshots.ErrNotFound, "root b: ")

	a.Apply(tag("kept", 1))
	a.Apply(keepLast(1))
	must(lake.Latest(ctx))
	failsWith(t, errOf(lake.AtTime(ctx, second)), snapshots.ErrExpired, "snapshot 2")
}

func TestParseInstant(t *testing.T) {
	for text, want := range map[string]string{
		"2026-12-25T10:00:00Z":          "2026-12-25T10:00:00.000000Z",
		"2026-12-25t10:00:00.25z":       "2026-12-25T10:00:00.250000Z",
		"2026-12-25 10:00:00+01:00":     "2026-12-25T09:00:00.000000Z",
		"20261225T100000Z":              "2026-12-25T10:00:00.000000Z",
		"20261225T100000-0130":          "2026-12-25T11:30:00.000000Z",
		"2026-12-25":                    "2026-12-25T00:00:00.000000Z",
		"2026-12-25T10:00:00":           "", // it has no zone
		"2026-02-30":                    "",
		"yesterday":                     "",
		"2026-12-25T10:00:00Z and more": "",
	} {
		var got string
		if instant, ok := snapshots.ParseInstant(text); ok {
			got = snapshots.FormatTime(instant)
		}
		equal(t, text, got, want)
	}
}

func TestTags(t *testing.T) {
	a := threeSnapshots(t)
	b := newLake(t, create("t", "id INT"))
	lake := open(t, a)
	both := union(t, a, b)
	a.Apply(tag("Release", 2), tag("only_a", 1), tag("case", 1))
	b.Apply(tag("Release", 1), tag("only_b", 1), tag("CASE", 1))

	equal(t, "a tag", must(lake.AtTag(ctx, "Release")).Label(), "2")
	equal(t, "a tag in a union", must(both.AtTag(ctx, "Release")).Label(), "a-2,b-1")
	equal(t, "the tags", must(lake.Tags(ctx)), []string{"case", "only_a", "Release"})
	equal(t, "those of a union", must(both.Tags(ctx)), []string{"Release"})
	failsWith(t, errOf(lake.AtTag(ctx, "release")), snapshots.ErrNotFound, `there is no tag "release"`)
	failsWith(t, errOf(both.AtTag(ctx, "only_a")), snapshots.ErrNotFound, `root b: there is no tag "only_a"`)
}
