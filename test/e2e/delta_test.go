package e2e

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// deltaTable is a table named events that deltalake writes, a step at a time. The steps are those of delta.py.
type deltaTable struct {
	m    *rig.Machine
	duck *rig.Duck
	// url is what rlfs is given.
	url string
	// bucket is rlfs's own way to the table, or nil for a folder.
	bucket *rig.Bucket

	writer *rig.Process
	steps  io.Writer
	taken  int
}

// onEachDeltaTable runs a test on a table in a folder and on one in MinIO. Neither has been created yet.
func onEachDeltaTable(t *testing.T, test func(t *testing.T, d *deltaTable)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		m := machine(t)
		d := &deltaTable{m: m, url: m.Path("events")}
		d.start(d.url)
		test(t, d)
	})
	t.Run("minio", func(t *testing.T) {
		d := &deltaTable{m: machine(t), bucket: rig.MinIO(t)}
		d.url = d.bucket.URL("events")
		d.start("s3://"+rig.BucketName+"/events", d.bucket.Another().Endpoint)
		test(t, d)

		writes, _ := rig.Count(d.bucket.Take(), "^(PUT|POST|DELETE) ")
		assert.Equal(t, "the writes to the source", writes, 0)
	})
}

func (d *deltaTable) start(uri string, endpoint ...string) {
	t := d.m.T
	rig.Check(t, os.Mkdir(d.m.Path("answers"), 0o777))
	args := append([]string{pythonScript("delta.py"), uri, "answers"}, endpoint...)
	command := d.m.Command(rig.Tool(t, "deltalake-python"), args...)

	steps, err := command.StdinPipe()
	rig.Check(t, err)
	d.steps = steps
	d.writer = rig.Start(t, command)
	d.duck = rig.NewDuck(t)
}

// step returns the newest version after it.
func (d *deltaTable) step(name string) int {
	d.m.T.Helper()
	_, err := fmt.Fprintln(d.steps, name)
	rig.Check(d.m.T, err)
	d.taken++
	d.writer.Await("it had done "+name, func() bool { return strings.Count(d.writer.Stdout(), "\n") == d.taken })

	version, err := strconv.Atoi(strings.Fields(d.writer.Stdout())[d.taken-1])
	rig.Check(d.m.T, err)
	return version
}

// answer is SQL for deltalake's own rows of a version.
func (d *deltaTable) answer(version int) string {
	return rig.Parquet(d.m.Path("answers", fmt.Sprint(version, ".parquet")))
}

func (d *deltaTable) mount() *rig.Mount { return d.m.Mount(d.url, "--max-staleness", "0") }

func (d *deltaTable) checkLive(mount *rig.Mount, version int) {
	d.m.T.Helper()
	d.duck.Same(mount.Parquet("main/events/data"), d.answer(version))
}

func (d *deltaTable) checkVersion(mount *rig.Mount, version int) {
	d.m.T.Helper()
	d.duck.Same(mount.Parquet("main/events/@version", version, "data"), d.answer(version))
}

// checkFailsOrIsRight is for a version whose files are gone, though a cache may still have them.
func (d *deltaTable) checkFailsOrIsRight(mount *rig.Mount, version int) {
	d.m.T.Helper()
	copied := fmt.Sprint("copy_of_", version)
	_, err := d.duck.Try("CREATE OR REPLACE TABLE " + copied + " AS FROM " + mount.Parquet("main/events/@version", version, "data"))
	if err == nil {
		d.duck.Same(copied, d.answer(version))
	}
}

func TestADeltaTableIsFollowedThroughItsLife(t *testing.T) {
	onEachDeltaTable(t, func(t *testing.T, d *deltaTable) {
		newest := d.step("create")
		following := d.mount()
		d.checkLive(following, newest)

		for _, step := range []string{"append", "delete", "merge", "add-columns", "optimize", "replace-schema", "restore-2"} {
			newest = d.step(step)
			d.checkLive(following, newest)
		}
		assert.Equal(t, "the versions", following.List("main/events/@version"), strings.Fields("0 1 2 3 4 5 6 7"))
		assert.Equal(t, "the partitions", len(following.List("main/events/@partitions")), 4)

		fresh := d.m.Mount(d.url, "--cache-dir", d.m.Path("fresh"))
		for version := newest; version >= 0; version-- {
			d.checkVersion(following, version)
			d.checkVersion(fresh, version)
		}

		d.m.Run("import", "root", d.url)

		newest = d.step("vacuum")
		d.checkLive(following, newest)
		d.checkFailsOrIsRight(following, 4)
		late := d.m.Mount(d.url, "--cache-dir", d.m.Path("late"), "--max-staleness", "0")
		assert.Equal(t, "the count of versions, vacuumed or not", len(late.List("main/events/@version")), newest+1)
		_, err := d.duck.Try("FROM " + late.Parquet("main/events/@version/4/data"))
		assert.Fails(t, err, "@version/4")

		d.step("append") // after which the cleanup takes the last version that the mounts have seen
		d.step("clean-log")
		newest = d.step("append")
		for _, mount := range []*rig.Mount{following, late} {
			d.checkLive(mount, newest)
			assert.Equal(t, "the versions that are left", mount.List("main/events/@version"), []string{fmt.Sprint(newest - 1), fmt.Sprint(newest)})
		}

		d.m.Run("import", "root", d.url)
		imported := d.m.Mount("root")
		for _, version := range []int{4, 6, newest} {
			d.duck.Same(imported.Parquet("@snapshot", version, "main/events/data"), d.answer(version))
		}
	})
}

func TestADeltaTableIsDeletedAndMadeAgainUnderAMount(t *testing.T) {
	onEachDeltaTable(t, func(t *testing.T, d *deltaTable) {
		d.step("create")
		newest := d.step("append")
		watching := d.mount()
		d.checkLive(watching, newest)
		d.checkVersion(watching, 0)
		asleep := d.m.Mount(d.url, "--max-staleness", "0", "--cache-dir", d.m.Path("asleep"))
		d.checkLive(asleep, newest)

		d.step("erase")
		d.checkFailsOrIsRight(watching, newest)

		d.step("create-another")
		assert.Equal(t, "the new table's version", d.step("append"), newest)
		for _, mount := range []*rig.Mount{watching, asleep, d.mount()} {
			d.checkLive(mount, newest)
			d.checkFailsOrIsRight(mount, 0)
		}
	})
}
