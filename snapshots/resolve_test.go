package snapshots_test

import (
	"testing"

	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// taggedLake has the snapshots 0 to 3, and some tags that look like other things.
func taggedLake(t *testing.T) *testlake.Lake {
	lake := testlake.New(t)
	lake.Apply(`{"create": {"table": "t", "columns": "id INT"}}`)
	lake.Apply(rig.AppendText("t", "id\n1\n"))
	lake.Apply(rig.AppendText("t", "id\n2\n"))
	for _, name := range []string{"v1", "2", "head", "2999-01-01"} {
		lake.Apply(`{"tag": {"name": "` + name + `", "snapshot": 1}}`)
	}
	return lake
}

func TestANumberWinsThenHeadThenATagThenAnInstant(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{}, taggedLake(t).Root)
	second := assert.Must(assert.Must(roots.At(t.Context(), "2")).Time(t.Context()))

	for text, want := range map[string]string{
		"2":                          "2",
		"@tag/2":                     "1",
		"head":                       "3",
		"@head":                      "3",
		"@tag/head":                  "1",
		"v1":                         "1",
		"2999-01-01":                 "1",
		"2999-01-02":                 "3",
		snapshots.FormatTime(second): "2",
	} {
		point, err := roots.Resolve(t.Context(), text)
		assert.NoError(t, err)
		assert.Equal(t, text, point.Label(), want)
	}
}

func TestWhatNamesNoSnapshotIsExplained(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{}, taggedLake(t).Root)

	for text, want := range map[string]string{
		"9":          "no snapshot 9",
		"v2":         `no tag "v2"; a snapshot is a number, head, a tag, or an instant`,
		"":           `no tag ""`,
		"2001-01-01": "as old as 2001-01-01",
	} {
		assert.FailsAs(t, assert.ErrOf(roots.Resolve(t.Context(), text)), snapshots.ErrNotFound, want)
	}
}

func TestATagOrAnInstantIsResolvedInEveryRoot(t *testing.T) {
	roots := testlake.Open(t, snapshots.Options{}, "a="+taggedLake(t).Root, "b="+taggedLake(t).Root)

	for text, want := range map[string]string{"v1": "a-1,b-1", "head": "a-3,b-3", "2999-01-02": "a-3,b-3", "b-2": "b-2"} {
		point, err := roots.Resolve(t.Context(), text)
		assert.NoError(t, err)
		assert.Equal(t, text, point.Label(), want)
	}
	assert.Fails(t, assert.ErrOf(roots.Resolve(t.Context(), "2")), "a number for each root, such as a-0,b-0")
}
