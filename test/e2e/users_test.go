package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// asNobody runs a program as another user, who may use FUSE.
func asNobody(m *rig.Machine, program string, args ...string) *rig.Process {
	command := m.Command(program, args...)
	command.Env = append(command.Env, rig.Environment(m.Path("nobody"), rlfs)...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	return rig.Start(m.T, command)
}

func TestAnotherUserIsKeptOutUnlessAllowed(t *testing.T) {
	needRoot(t)
	m := machine(t)
	root := rig.FakeS3(t).URL("lake")
	rig.Check(t, os.Chmod(m.Dir, 0o755))
	newLake(m, root, "id INT", "--socket", "writer.sock").Apply(appendID(1))
	private := m.Mount(root, "--cache-dir", "cache")
	open := m.Mount(root, "--cache-dir", "cache", "--allow-other")
	equal(t, "a lookup", private.Read("main/t/@lookup/id/1"), `{"id":1}`+"\n")

	for _, command := range [][]string{{"ls", private.Dir}, {"ls", "-R", "cache"}, {"curl", "-v", "--unix-socket", "writer.sock", commitURL}} {
		matches(t, fmt.Sprint(command), asNobody(m, command[0], command[1:]...).Wait().Stderr, "Permission denied")
	}
	readable := asNobody(m, "find", "cache", ".home", "-type", "f", "-readable").Wait().Stdout
	equal(t, "files that they can read in the cache or the home", readable, "")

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
		{"no FUSE", "mount -t tmpfs tmpfs /dev && rlfs mount lake nobody/mnt", "/dev/fuse.*rlfs ls, cat, cp, gateway and sql work without FUSE"},
	} {
		result := rig.Start(t, m.Command("unshare", "--mount", "sh", "-c", c.script)).Wait()
		matches(t, c.name, result.Stdout+result.Stderr, c.want)
	}
}
