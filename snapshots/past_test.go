package snapshots_test

import (
	"errors"
	"io/fs"
	"testing"
	"time"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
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

	assert.Equal(t, "a number", assert.Must(single.At(ctx, "2")).Label(), "2")
	for label, want := range map[string]string{"a-3,eu-1-0": "a-3,eu-1-0", "eu-1-1,a-0": "a-0,eu-1-1", "eu-1-1": "eu-1-1"} {
		assert.Equal(t, label, assert.Must(both.At(ctx, label)).Label(), want)
	}

	for _, label := range []string{"", "x", "-1", "02", "+2", "2 ", "1,2", "lake-2", "99999999999999999999"} {
		assert.FailsAs(t, assert.ErrOf(single.At(ctx, label)), snapshots.ErrNotFound, "a snapshot is a number")
	}
	for _, label := range []string{"", "2", "-2", "a-", "a-1,", "a-1,a-2", "A-1", "eu-1", "a--1"} {
		assert.FailsAs(t, assert.ErrOf(both.At(ctx, label)), snapshots.ErrNotFound, "such as a-0,eu-1-0")
	}
	assert.FailsAs(t, assert.ErrOf(both.At(ctx, "a-3,eu-1-2")), fs.ErrNotExist, "there is no snapshot 2; the newest is 1")

	roots := testlake.Open(t, snapshots.Options{}, "a="+a.Root)
	assert.Equal(t, "a lone root's number", assert.Must(roots.At(ctx, "2")).Label(), "2")
	assert.Equal(t, "its name and number", assert.Must(roots.At(ctx, "a-2")).Label(), "a-2")
}

func TestAnExpiredSnapshotIsToldFromOneThatNeverWas(t *testing.T) {
	written := threeSnapshots(t)
	lake := open(t, written)
	held := assert.Must(lake.At(ctx, "2"))
	written.Apply(tag("kept", 1))
	written.Apply(keepLast(1))

	err := assert.ErrOf(lake.At(ctx, "2"))
	assert.FailsAs(t, err, snapshots.ErrExpired, "snapshot 2 has expired")
	assert.FailsAs(t, err, snapshots.ErrNotFound, "")
	assert.FailsAs(t, held.Check(ctx), snapshots.ErrExpired, "")
	assert.FailsAs(t, assert.ErrOf(held.Table(ctx, named("t"))), snapshots.ErrExpired, "")
	assert.Equal(t, "whether a future one has expired", errors.Is(assert.ErrOf(lake.At(ctx, "9")), snapshots.ErrExpired), false)

	rig.Check(t, assert.Must(lake.At(ctx, "1")).Check(ctx))
	assert.Equal(t, "the kept snapshots", assert.Must(assert.Must(lake.Head(ctx)).Parts[0].Kept(ctx)), []int64{1, 3})
}

func TestTimes(t *testing.T) {
	a := threeSnapshots(t)
	lake := open(t, a)
	timeOf := func(label string) time.Time { return assert.Must(assert.Must(lake.At(ctx, label)).Time(ctx)) }
	second := timeOf("2")

	written, _ := snapshots.ParseInstant(snapshots.FormatTime(second))
	assert.Equal(t, "at a snapshot's time, as the log writes it", assert.Must(lake.AtTime(ctx, written)).Label(), "2")
	assert.Equal(t, "just before", assert.Must(lake.AtTime(ctx, second.Add(-time.Microsecond))).Label(), "1")
	assert.FailsAs(t, assert.ErrOf(lake.AtTime(ctx, timeOf("0").Add(-time.Microsecond))), snapshots.ErrNotFound, "no snapshot that is kept is as old")

	b := newLake(t, create("t", "id INT"))
	a.Apply(create("w", "id INT"))
	assert.Equal(t, "after a commit that was not yet known", assert.Must(lake.AtTime(ctx, time.Now().Add(time.Hour))).Label(), "4")

	both := union(t, a, b)
	ofB := assert.Must(assert.Must(both.At(ctx, "b-1")).Time(ctx))
	assert.Equal(t, "in a union", assert.Must(both.AtTime(ctx, ofB)).Label(), "a-3,b-1")
	assert.Equal(t, "the time of a union's point", assert.Must(assert.Must(both.At(ctx, "a-3,b-1")).Time(ctx)), ofB)
	assert.FailsAs(t, assert.ErrOf(both.AtTime(ctx, second)), snapshots.ErrNotFound, "root b: ")

	a.Apply(tag("kept", 1))
	a.Apply(keepLast(1))
	assert.Must(lake.Latest(ctx))
	assert.FailsAs(t, assert.ErrOf(lake.AtTime(ctx, second)), snapshots.ErrExpired, "snapshot 2")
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
		assert.Equal(t, text, got, want)
	}
}

func TestTags(t *testing.T) {
	a := threeSnapshots(t)
	b := newLake(t, create("t", "id INT"))
	lake := open(t, a)
	both := union(t, a, b)
	a.Apply(tag("Release", 2), tag("only_a", 1), tag("case", 1))
	b.Apply(tag("Release", 1), tag("only_b", 1), tag("CASE", 1))

	assert.Equal(t, "a tag", assert.Must(lake.AtTag(ctx, "Release")).Label(), "2")
	assert.Equal(t, "a tag in a union", assert.Must(both.AtTag(ctx, "Release")).Label(), "a-2,b-1")
	assert.Equal(t, "the tags", assert.Must(lake.Tags(ctx)), []string{"case", "only_a", "Release"})
	assert.Equal(t, "those of a union", assert.Must(both.Tags(ctx)), []string{"Release"})
	assert.FailsAs(t, assert.ErrOf(lake.AtTag(ctx, "release")), snapshots.ErrNotFound, `there is no tag "release"`)
	assert.FailsAs(t, assert.ErrOf(both.AtTag(ctx, "only_a")), snapshots.ErrNotFound, `root b: there is no tag "only_a"`)
}
