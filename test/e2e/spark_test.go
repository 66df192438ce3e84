package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// TestSparkCluster runs a standalone cluster whose two workers each have a mount of their own, at one path.
func TestSparkCluster(t *testing.T) {
	if os.Getenv("RLFS_SPARK") == "" {
		t.Skip("it is slow, and runs only with RLFS_SPARK=1")
	}
	needRoot(t)

	m := machine(t)
	duck := rig.NewDuck(t)
	root := rig.FakeS3(t).URL("lake")
	home := m.Exec(needPython(m.T, "pyspark"), "-c", "import pyspark; print(pyspark.__path__[0])")
	m.Env = append(m.Env, "SPARK_HOME="+home, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+m.Path("spill"))
	folders := alteredTables(m, duck, root)

	_, port, _ := net.SplitHostPort(rig.FreeAddress(t))
	daemon, master := home+"/bin/spark-class", "spark://127.0.0.1:"+port
	rig.Start(t, m.Command(daemon, "org.apache.spark.deploy.master.Master", "--host", "127.0.0.1", "--port", port, "--webui-port", "0"))

	var nodes []*rig.Process
	for i := range 2 {
		node := rig.Start(t, m.Command("unshare", "--mount", rlfs, "mount", root, m.Path("mnt"), "--cache-dir", fmt.Sprint("cache", i)))
		node.Await("it had mounted", func() bool { return strings.Contains(node.Stderr(), "the tree is mounted") })

		worker := rig.Start(t, m.Command("nsenter", "--mount", "--target", fmt.Sprint(node.PID()), daemon, "org.apache.spark.deploy.worker.Worker", master,
			"--host", "127.0.0.1", "--webui-port", "0", "--cores", "1", "--memory", "1g", "--work-dir", m.Path(fmt.Sprint("work", i))))
		worker.Await("it had registered", func() bool { return strings.Contains(worker.Stderr(), "Successfully registered") })
		nodes = append(nodes, node)
	}

	mount := m.MountAt(m.Path("mnt"), root)
	for i, folder := range folders {
		folders[i] = mount.Path(folder)
	}

	job := rig.Start(t, m.Command("python3", append([]string{pythonScript("spark.py"), master}, folders...)...))
	for !job.Ended() {
		m.Run("append", root, "t", m.Write("more.csv", "n\n1\n"), "--replace")
		time.Sleep(time.Second)
	}
	result := job.Wait()
	if result.Code != 0 {
		t.Fatal(result.Stderr)
	}

	for i, folder := range folders {
		bySpark := rig.Parquet(m.Path(fmt.Sprintf("spark-%d/*.parquet", i)))
		equal(t, "the difference in "+folder, duck.Difference(bySpark, rig.Parquet(folder+"/*")), "")
	}

	for i, node := range nodes {
		status := m.Exec("nsenter", "--mount", "--target", fmt.Sprint(node.PID()), "cat", mount.Path("@status.json"))
		matches(t, fmt.Sprint("the reads of node ", i), status, fmt.Sprintf(`(?s)"store": [1-9].*"pid": %d`, node.PID()))
	}

	snapshot := m.Run("append", root, "output", "spark-1", "--create")
	output := mount.Parquet("@snapshot", snapshot, "main/output/data")
	equal(t, "the difference in the job's output", duck.Difference(output, rig.Parquet(folders[1]+"/*")), "")
}
