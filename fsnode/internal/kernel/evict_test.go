package kernel

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

// heavyTexts is a directory of texts of which any two are as much as one pass sheds, and eight fill the budget.
func heavyTexts(t *testing.T, count int) *fakeKernel {
	nodes := vfstest.Nodes{}
	for i := range count {
		text := vfstest.Text("")
		text.Weight = 512 << 10
		nodes[fmt.Sprint(i)] = text
	}
	return newFakeKernel(t, vfstest.New(vfstest.Nodes{"dir": vfstest.Dir(nodes)}))
}

func TestSheddingIsAskedForOnceTheBudgetIsPassed(t *testing.T) {
	k := heavyTexts(t, 8)
	for i := range 7 {
		k.walk(fmt.Sprint("dir/", i))
	}
	assert.Equal(t, "the requests within the budget", len(k.fs.crowded), 0)

	k.walk("dir/7")
	assert.Equal(t, "the requests past it", len(k.fs.crowded), 1)
}

func TestSheddingTakesTheLeavesThatWereLookedUpLongestAgo(t *testing.T) {
	k := heavyTexts(t, 4)
	dir := k.walk("dir").NodeId
	ids := map[string]uint64{}
	for _, name := range []string{"0", "1", "2", "3", "0"} {
		entry, _ := k.tryLookup(dir, name)
		ids[name] = entry.NodeId
	}

	k.fs.shed()
	assert.Equal(t, "the first pass", k.dropped, []string{fmt.Sprint("prune ", ids["1"]), fmt.Sprint("prune ", ids["2"])})

	k.dropped = nil
	k.isOld = true
	k.fs.shed()
	assert.Equal(t, "the next, on an older kernel", k.dropped, []string{fmt.Sprint("entry ", dir, " 3"), fmt.Sprint("entry ", dir, " 0")})
}

func TestARetirementDropsOnlyTheDirectoriesThatHaveCeasedToExist(t *testing.T) {
	cases := []struct {
		err       error
		expires   bool
		isDropped bool
	}{
		{err: vfstest.ErrMissing, expires: true, isDropped: true},
		{err: vfstest.ErrStale, expires: true, isDropped: true},
		{err: errOutage, expires: true},
		{err: nil, expires: true},
		{err: vfstest.ErrMissing, expires: false},
	}
	for _, c := range cases {
		dir := vfstest.FailingDir(c.err)
		dir.Expires = c.expires
		k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"dir": dir}))
		id := k.walk("dir").NodeId

		k.fs.dropRetiredDirs()

		var want []string
		if c.isDropped {
			want = []string{"entry 1 dir", fmt.Sprint("inode ", id)}
		}
		assert.Equal(t, fmt.Sprintf("%+v", c), k.dropped, want)
	}
}

func TestARetirementDropsThePagesOfAGoneFileOnce(t *testing.T) {
	provider := &vfstest.Provider{Files: map[uint64]string{1: "a", 2: "b", 3: "c"}}
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"kept": provider.Data(1), "gone": provider.Data(2), "unread": provider.Data(3)}))
	gone := k.walk("gone").NodeId
	k.read(gone)
	k.read(k.walk("kept").NodeId)
	k.walk("unread")

	provider.Fail(errOutage)
	k.fs.dropRetiredData()
	assert.Equal(t, "what an outage drops", k.dropped, nil)

	provider.Fail(nil)
	delete(provider.Files, 2)
	delete(provider.Files, 3)
	k.fs.dropRetiredData()
	k.fs.dropRetiredData()
	assert.Equal(t, "what two passes drop", k.dropped, []string{fmt.Sprint("inode ", gone)})
}
