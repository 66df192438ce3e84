package kernel

import (
	"context"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

// picky is a provider that declines whatever it may, and foresees the start of its one file.
type picky struct {
	vfstest.Provider
	content string
	// whileReading runs within a read that a program has made.
	whileReading func(context.Context)
}

func (p *picky) Read(ctx context.Context, _ uint64, offset, length int64) ([][]byte, error) {
	who := caller.From(ctx)
	if who.AsksAgain {
		return nil, caller.ErrDeclined
	}
	if p.whileReading != nil && !who.OnlyIfCached {
		p.whileReading(ctx)
	}
	return [][]byte{[]byte(p.content[offset:min(offset+length, int64(len(p.content)))])}, nil
}

func (p *picky) Foresee(context.Context, uint64, vfs.Range) []vfs.Range {
	return []vfs.Range{{Offset: 0, Length: 2}, {Offset: 3, Length: 2}}
}

func newPickyKernel(t *testing.T) (*fakeKernel, *picky, fuse.ReadIn) {
	provider := &picky{content: "abcdef"}
	k := newFakeKernel(t, vfstest.New(vfstest.Nodes{"f": vfs.Data{Provider: provider, Number: 1, Size: 6}}))
	k.fs.readsAhead = true
	return k, provider, fuse.ReadIn{InHeader: fuse.InHeader{NodeId: k.walk("f").NodeId}, Offset: 4, Size: 4096}
}

func TestOnlyAReadThatTheKernelRepeatsMayBeDeclined(t *testing.T) {
	page := uint32(os.Getpagesize())
	for _, test := range []struct {
		name      string
		read      fuse.ReadIn
		inSandbox bool
		want      fuse.Status
	}{
		{name: "several pages", read: fuse.ReadIn{Size: 2 * page}, want: fuse.EIO},
		{name: "one page", read: fuse.ReadIn{Size: page}},
		{name: "O_DIRECT", read: fuse.ReadIn{Size: 2 * page, Flags: syscall.O_DIRECT}},
		{name: "past the cache for another reason", read: fuse.ReadIn{Size: 2 * page, ReadFlags: fuse.READ_LOCKOWNER}},
		{name: "in a sandbox", read: fuse.ReadIn{Size: 2 * page}, inSandbox: true},
	} {
		k, _, usual := newPickyKernel(t)
		k.fs.readsAhead = !test.inSandbox
		test.read.InHeader = usual.InHeader

		_, status := k.fs.Read(nil, &test.read, nil)
		assert.Equal(t, test.name, status, test.want)
	}
}

func TestAKernelThatRepeatsSeveralPagesIsNeverDeclinedAgain(t *testing.T) {
	k, _, read := newPickyKernel(t)
	page := os.Getpagesize()
	statusOf := func(offset, pages int) fuse.Status {
		read.Offset, read.Size = uint64(offset), uint32(pages*page)
		_, status := k.fs.Read(nil, &read, nil)
		return status
	}

	assert.Equal(t, "a guess", statusOf(1, 8), fuse.EIO)
	assert.Equal(t, "part of it again", statusOf(2, 2), fuse.OK)
	assert.Equal(t, "another guess", statusOf(0, 16), fuse.OK)
}

func TestWhatIsForeseenBeforeAReadIsHandedToTheKernel(t *testing.T) {
	k, _, read := newPickyKernel(t)
	k.fs.Read(nil, &read, nil)
	assert.Equal(t, "filled", k.filled, []string{"0:ab"})
}

func TestNothingIsHandedOverBesideAnotherReadOrADirectOne(t *testing.T) {
	k, provider, read := newPickyKernel(t)
	direct := read
	direct.Flags = syscall.O_DIRECT
	provider.whileReading = func(context.Context) {
		provider.whileReading = nil
		k.fs.Read(nil, &read, nil)
	}

	k.fs.Read(nil, &direct, nil)
	assert.Equal(t, "fills", len(k.filled), 0)
}

func TestAllThreadsOfAProcessAreOneProgram(t *testing.T) {
	k, provider, read := newPickyKernel(t)
	var program uint64
	provider.whileReading = func(ctx context.Context) { program = caller.ProgramIn(ctx) }

	for _, thread := range assert.Must(os.ReadDir("/proc/self/task")) {
		read.Pid = uint32(assert.Must(strconv.Atoi(thread.Name())))
		k.fs.Read(nil, &read, nil)
		assert.Equal(t, "the program of thread "+thread.Name(), program, uint64(os.Getpid()))
	}
}
