package kernel

import (
	"os"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/rig"
)

func TestTheContractOfAFront(t *testing.T) {
	rig.NeedFUSE(t)
	vfstest.TestFront(t, func(t *testing.T, tree *vfs.Tree) vfstest.Front {
		point := rig.TempDir(t)
		mount, err := Start(point, tree, testOptions())
		rig.Check(t, err)
		t.Cleanup(func() {
			mount.Close()
			rig.UnmountUnder(point)
			<-mount.Done
		})
		return vfstest.Front{FS: os.DirFS(point), Base: vfs.Base(point), Stale: syscall.ESTALE, Invalid: syscall.EINVAL}
	})
}
