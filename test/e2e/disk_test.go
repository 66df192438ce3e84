package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/test/rig"
)

func checkIsFile(t *testing.T, mount *rig.Mount, path string) {
	t.Helper()
	served := mount.Read("main/t/data", mount.List("main/t/data")[0])
	if served != readText(path) {
		t.Error("the mount has other bytes than were appended")
	}
}

func TestTheCacheOutlivesAMount(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	file := randomFile(m, "a.parquet", 6)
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

	requests, _ := session(func(mount *rig.Mount) { m.Run("warm", mount.Path("main/t")) })
	if requests == 0 {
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
	requests, counts = session(read)
	if requests == 0 || counts.Damaged == 0 {
		t.Errorf("with flipped bits in the cache, a read made %d requests, with %+v", requests, counts)
	}
}

// smallDisk mounts a tmpfs on a folder of the machine.
func smallDisk(t *testing.T, m *rig.Machine, name, size string) string {
	needRoot(t)
	dir := m.Path(name)
	rig.Check(t, os.Mkdir(dir, 0o700))
	rig.Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=700,size="+size))
	t.Cleanup(func() { rig.UnmountUnder(dir) })
	return dir
}

func TestAFullDiskUnderTheCache(t *testing.T) {
	m := machine(t)
	root := rig.FakeS3(t).URL("lake")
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
