package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/test/rig"
)

// randomFile is a Parquet file of about so many megabytes, which do not compress.
func randomFile(m *rig.Machine, name string, megabytes int) string {
	return rig.NewDuck(m.T).Save(m.Path(name), fmt.Sprintf("SELECT hash(range, %s) AS id FROM range(%d)", rig.Quote(name), megabytes<<17))
}

func checkIsFile(t *testing.T, mount *rig.Mount, path string) {
	t.Helper()
	if mount.Read("main/t/data", mount.List("main/t/data")[0]) != string(must(os.ReadFile(path))) {
		t.Error("the mount has other bytes than were appended")
	}
}

func TestAMountEndsOnASignalAndClearsItsDeadSelf(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM} {
		mount := m.MountAt(m.Path("mnt"), "lake")
		busy := must(os.Open(mount.Path("main")))
		mount.Signal(signal)
		if code := mount.Wait().Code; signal == syscall.SIGKILL {
			failsWith(t, "a dead mount", errorOf(os.ReadDir(mount.Dir)), syscall.ENOTCONN)
		} else if code != 0 || len(mount.List()) > 0 {
			t.Errorf("after %v it exited %d, and its folder lists %v", signal, code, mount.List())
		}
		busy.Close()
	}
}

func TestTheCacheOutlivesAMount(t *testing.T) {
	m, bucket := machine(t), rig.FakeS3(t)
	root, file := bucket.URL("lake"), randomFile(m, "a.parquet", 6)
	m.Run("init", root)
	m.Run("append", root, "t", file, "--create")
	session := func(work func(*rig.Mount)) (requests int, counts blockcache.Counts) {
		bucket.Take()
		mount := m.Mount(root, "--cache-dir", "cache")
		defer mount.Stop()
		work(mount)
		return count(bucket.Take(), "^GET lake/data/"), mount.Status().Cache
	}
	read := func(mount *rig.Mount) { checkIsFile(t, mount, file) }
	if requests, _ := session(func(mount *rig.Mount) { m.Run("warm", mount.Path("main/t")) }); requests == 0 {
		t.Error("warm fetched nothing")
	}
	requests, counts := session(func(mount *rig.Mount) {
		read(mount)
		before := mount.Status().Cache
		read(mount)
		equal(t, "the counts after a read from the kernel's cache", mount.Status().Cache, before)
	})
	if requests != 0 || counts.Disk < 90 {
		t.Errorf("a warm read made %d requests, with %+v", requests, counts)
	}
	for _, path := range must(filepath.Glob(m.Path("cache/blocks/*-*"))) {
		flipBit(t, path)
	}
	if requests, counts := session(read); requests == 0 || counts.Damaged == 0 {
		t.Errorf("with flipped bits in the cache, a read made %d requests, with %+v", requests, counts)
	}
}

func flipBit(t *testing.T, path string) {
	data, info := must(os.ReadFile(path)), must(os.Stat(path))
	data[len(data)/2] ^= 1
	rig.Check(t, errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime())))
}

// smallDisk mounts a tmpfs on a folder of the machine.
func smallDisk(t *testing.T, m *rig.Machine, name, size string) string {
	needRoot(t)
	dir := m.Path(name)
	rig.Check(t, errors.Join(os.Mkdir(dir, 0o700), syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=700,size="+size)))
	t.Cleanup(func() { rig.UnmountUnder(dir) })
	return dir
}

func TestAFullDiskUnderTheCache(t *testing.T) {
	m, root := machine(t), rig.FakeS3(t).URL("lake")
	file := randomFile(m, "a.parquet", 4)
	m.Run("init", root)
	m.Run("append", root, "t", file, "--create")
	mount := m.Mount(root, "--cache-dir", smallDisk(t, m, "cache", "256k"))
	checkIsFile(t, mount, file)
	mount.Await("it counted blocks as unsaved", func() bool { return mount.Status().Cache.Unsaved > 0 })
	checkIsFile(t, m.Mount(root, "--cache-dir", "cache"), file)
}

func TestAFullDiskUnderTheRoot(t *testing.T) {
	m := machine(t)
	disk := smallDisk(t, m, "disk", "1m")
	w := newLake(m, "disk/lake", "id INT")
	w.Apply(appendID(1))
	m.Refused(1, "full", "append", "disk/lake", "large", randomFile(m, "a.parquet", 2), "--create")
	failsWith(t, "filling the disk", os.WriteFile(disk+"/filler", make([]byte, 1<<20), 0o600), syscall.ENOSPC)
	m.Refused(1, "full", "comment", "disk/lake", "t", "no room")
	equal(t, "the rows", query(m, "disk/lake", allIDs), "1")
	rig.Check(t, os.Remove(disk+"/filler"))
	equal(t, "the next snapshot", w.Apply(appendID(2)), 3)
	m.Run("verify", "disk/lake", "--data")
}

func TestABlockedReaderCanBeInterrupted(t *testing.T) {
	m, bucket := machine(t), rig.FakeS3(t)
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
	m, bucket := machine(t), rig.FakeS3(t)
	newLake(m, bucket.URL("lake"), "id INT")
	mount := m.Mount(bucket.URL("lake"), "--max-staleness", "0")
	bucket.Delay(200 * time.Millisecond)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := syscall.Gettid()
	for _, after := range []int{30, 60, 120} {
		defer time.AfterFunc(time.Duration(after)*time.Millisecond, func() { _ = syscall.Tgkill(os.Getpid(), thread, syscall.SIGURG) }).Stop()
	}
	var stat syscall.Stat_t
	rig.Check(t, syscall.Stat(mount.Path("main/t/table.json"), &stat)) // package os would hide an EINTR
}

// asNobody runs a program as another user, who may use FUSE.
func asNobody(m *rig.Machine, program string, args ...string) *rig.Process {
	command := m.Command(program, args...)
	command.Env = append(command.Env, rig.Environment(m.Path("nobody"), rlfs)...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	return rig.Start(m.T, command)
}

func TestAnotherUserIsKeptOutUnlessAllowed(t *testing.T) {
	needRoot(t)
	m, root := machine(t), rig.FakeS3(t).URL("lake")
	rig.Check(t, os.Chmod(m.Dir, 0o755))
	newLake(m, root, "id INT", "--socket", "writer.sock").Apply(appendID(1))
	private, open := m.Mount(root, "--cache-dir", "cache"), m.Mount(root, "--cache-dir", "cache", "--allow-other")
	equal(t, "a lookup", private.Read("main/t/@lookup/id/1"), `{"id":1}`+"\n")
	for _, command := range [][]string{{"ls", private.Dir}, {"ls", "-R", "cache"}, {"curl", "-v", "--unix-socket", "writer.sock", commitURL}} {
		matches(t, fmt.Sprint(command), asNobody(m, command[0], command[1:]...).Wait().Stderr, "Permission denied")
	}
	equal(t, "files that they can read in the cache or the home", asNobody(m, "find", "cache", ".home", "-type", "f", "-readable").Wait().Stdout, "")
	matches(t, "with --allow-other", asNobody(m, "cat", open.Path("main/t/table.json")).Wait().Stdout, `"rows": 1`)
}

// The mount namespace gives each case the /dev/fuse and the PATH that it is about.
func TestMountingAsAUserAndWithoutHelpers(t *testing.T) {
	needRoot(t)
	rig.NeedFUSE(t)
	rig.Tool(t, "fusermount3")
	m := machine(t)
	m.Run("init", "lake")
	m.Exec("sh", "-c", "chmod 755 . && mkdir nobody dev && chown 65534 nobody")
	const user = `setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=$PWD/nobody TMPDIR=$PWD/nobody `
	const use = `sh -c 'rlfs mount lake nobody/mnt --daemon && ls nobody/mnt/@head/ && rlfs unmount nobody/mnt && ls nobody/mnt'`
	const hideHelper = `mount --bind /dev/null "$(command -v fusermount3)" && `
	device := func(mode string) string {
		return "mount -t tmpfs tmpfs dev && mknod -m " + mode + " dev/fuse c 10 229 && mount --bind dev/fuse /dev/fuse && "
	}
	for _, c := range []struct{ name, script, want string }{
		{"a user", device("666") + user + use, "^@info.json\n@views.sql\nmain\n$"},
		{"a user without fusermount3", device("666") + hideHelper + user + use, "fuse3"},
		{"a user who may not open the device", device("600") + user + use, "/dev/fuse"},
		{"a user who may not allow others", device("666") + user + "rlfs mount lake nobody/mnt --allow-other", "user_allow_other"},
		{"root without fusermount3", hideHelper + use, "^@info.json\n@views.sql\nmain\n$"},
		{"no FUSE", "mount -t tmpfs tmpfs /dev && rlfs mount lake nobody/mnt", "/dev/fuse.*rlfs sql"},
	} {
		result := rig.Start(t, m.Command("unshare", "--mount", "sh", "-c", c.script)).Wait()
		matches(t, c.name, result.Stdout+result.Stderr, c.want)
	}
}
