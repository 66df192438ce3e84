package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestThirtyTwoRootsComeAndGo(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)

	var lines []string
	var making sync.WaitGroup
	for id := 1; id <= 32; id++ {
		root := m.Path(fmt.Sprint("lake", id))
		if id%4 == 0 {
			root = bucket.URL(fmt.Sprint("lake", id))
		}
		lines = append(lines, fmt.Sprintf("r%d=%s\n", id, root))
		making.Go(func() {
			m.Run("init", root)
			m.Run("append", root, "t", m.Write(fmt.Sprint(id, ".csv"), fmt.Sprint("id\n", id)), "--create")
		})
	}
	making.Wait()

	mount := m.Mount("--union", "--roots-file", m.Write("roots", lines[0]))
	for _, span := range []struct{ first, last int }{{1, 32}, {3, 5}} {
		listed := lines[span.first-1 : span.last]
		m.Write("roots", strings.Join(listed, ""))
		mount.Signal(syscall.SIGHUP)
		mount.Await("it had the new roots", func() bool { return len(mount.List("@root")) == len(listed) })

		want := series(span.first, span.last)
		for _, top := range []string{"", "@head", "@time/2999-01-01"} {
			equal(t, "the rows under "+top, duck.Text("FROM %s ORDER BY id", mount.Parquet(top, "main/t/data")), want)
		}
		paths := rig.Quote(mount.Read("main/t/files.txt"))
		equal(t, "the rows of files.txt", duck.Text("FROM read_parquet(string_split(trim(%s, chr(10)), chr(10))) ORDER BY id", paths), want)
	}

	m.Write("roots", "x="+m.Path("lake1")+"\ny="+m.Path("lake1"))
	mount.Signal(syscall.SIGHUP)
	mount.Await("it refused the file", func() bool { return strings.Contains(mount.Stderr(), "twice") })
	equal(t, "the roots after that", fmt.Sprint(mount.List("@root")), "[r3 r4 r5]")
}

func TestAnUnreachableRootGivesNoPartialAnswer(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	bucket := rig.FakeS3(t)
	newLake(m, "a", "id INT").Apply(appendID(1), appendFile("own", m.Write("a.csv", "id\n7\n")))
	newLake(m, bucket.URL("b"), "id INT").Apply(appendID(2))
	reader := bucket.Another()
	mount := m.Mount("a", reader.URL("b"), "--union", "--max-staleness", "0", "--timeout", "1s")

	reader.Intercept(refusing(403, "AccessDenied"))
	for _, path := range []string{"main/t/data", "main/t/table.json", "main/t/@prune/id/1", "main/t/@lookup/id/1", "@head", "@views.sql"} {
		failsWith(t, path, errorOf(os.ReadFile(mount.Path(path))), syscall.EIO)
	}
	matches(t, "the status", mount.Status().Roots["b"].Error, "denied")
	equal(t, "the other root's tree", duck.Text("FROM %s", mount.Parquet("@root/a/main/t/data")), "1")
	equal(t, "a table that it lacks", duck.Text("FROM %s", mount.Parquet("main/own/data")), "7")

	reader.Intercept(nil)
	equal(t, "the rows afterwards", duck.Text("FROM %s ORDER BY id", mount.Parquet("main/t/data")), series(1, 2))
}
