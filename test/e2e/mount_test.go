package e2e

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

func TestAMountEndsOnASignalAndClearsItsDeadSelf(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM} {
		mount := m.MountAt(m.Path("mnt"), "lake")
		busy := must(os.Open(mount.Path("main")))
		mount.Signal(signal)
		code := mount.Wait().Code

		if signal == syscall.SIGKILL {
			failsWith(t, "a dead mount", errorOf(os.ReadDir(mount.Dir)), syscall.ENOTCONN)
		} else if code != 0 || len(mount.List()) > 0 {
			t.Errorf("after %v it exited %d, and its folder lists %v", signal, code, mount.List())
		}
		busy.Close()
	}
}

func TestABlockedReaderCanBeInterrupted(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	w := newLake(m, bucket.URL("lake"), "id INT")
	w.Apply(appendID(1), appendID(2), appendID(3))
	reader := bucket.Another()
	mount := m.Mount(reader.URL("lake"), "--timeout", "1h", "--max-staleness", "0")
	files := mount.List("@snapshot/2/main/t/data")

	reader.Intercept(hold)
	for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		for _, path := range []string{"@snapshot/2/main/t/data/" + files[i], "main/t/table.json", "@head/@info.json"} {
			cat := rig.Start(t, m.Command("cat", mount.Path(path)))
			cat.Await("it was waiting for the mount", func() bool {
				state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cat.PID()))
				return regexp.MustCompile(`\(cat\) [SD]`).Match(state)
			})

			time.Sleep(50 * time.Millisecond)
			cat.Signal(signal)
			rig.Eventually(t, fmt.Sprint("cat ", path, " ended on ", signal), cat.Ended)
		}
	}
}

func TestAGoProgramsSignalsFailNoRead(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	newLake(m, bucket.URL("lake"), "id INT")
	mount := m.Mount(bucket.URL("lake"), "--max-staleness", "0")
	bucket.Delay(200 * time.Millisecond)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := syscall.Gettid()
	for _, after := range []int{30, 60, 120} {
		timer := time.AfterFunc(time.Duration(after)*time.Millisecond, func() { _ = syscall.Tgkill(os.Getpid(), thread, syscall.SIGURG) })
		defer timer.Stop()
	}

	var stat syscall.Stat_t
	rig.Check(t, syscall.Stat(mount.Path("main/t/table.json"), &stat)) // package os would hide an EINTR
}
