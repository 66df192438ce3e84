package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

func get(address, path string) string {
	response, err := http.Get("http://" + address + path)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

func TestMetricsHealthAndReadiness(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	systemd := must(net.ListenUnixgram("unixgram", &net.UnixAddr{Name: m.Path("notify")}))
	defer systemd.Close()
	m.Env = append(m.Env, "NOTIFY_SOCKET="+m.Path("notify"), "RLFS_LOG_FORMAT=json")

	writer := rig.FreeAddress(t)
	mounted := rig.FreeAddress(t)
	served := rig.FreeAddress(t)
	newLake(m, root, "id INT", "--metrics", writer).Apply(appendID(1))
	mount := m.Mount(root, "--metrics", mounted, "--max-staleness", "0")
	mount.Read("main/t/@lookup/id/1")
	m.Serve(root, "--metrics", served, "--cache-size", "0", "--max-staleness", "0").Ask("FROM t")

	rig.Check(t, systemd.SetDeadline(time.Now().Add(time.Minute)))
	for range 3 {
		message := make([]byte, 100)
		length := must(systemd.Read(message))
		equal(t, "the notification", string(message[:length]), "READY=1")
	}
	matches(t, "the log", mount.Stderr(), `^\{"time":.*"msg":"the tree is mounted"`)

	ofAll := []string{`head_snapshot\{.*\} 2`, `store_requests_total\{method="list".*\} [1-9]`}
	ofReaders := []string{
		`sync_lag_seconds\{root="lake"\} \d`,
		`cache_reads_total\{source="store"\} [1-9]`,
		`replica_uses_total\{outcome="rebuild"\} 1`,
	}
	clutter := regexp.MustCompile(`(?m)^(#|go_|process_|.*_bucket).*\n`)
	for address, patterns := range map[string][]string{
		writer:  {`commit_seconds_count\{outcome="ok"\} 2`},
		mounted: ofReaders,
		served:  append(ofReaders, `query_seconds_count\{outcome="ok"\} 1`),
	} {
		for _, pattern := range append(patterns, ofAll...) {
			metrics := clutter.ReplaceAllString(get(address, "/metrics"), "")
			matches(t, "the metrics", metrics, "rlfs_"+pattern)
		}
		equal(t, "its health", get(address, "/healthz"), "200 ok\n")
	}

	bucket.Intercept(refusing(403, "AccessDenied"))
	for _, address := range []string{writer, mounted, served} {
		rig.Eventually(t, "it was unhealthy", func() bool { return regexp.MustCompile("^503 .*denied").MatchString(get(address, "/healthz")) })
	}
	bucket.Intercept(nil)
}

func TestMountThroughFstab(t *testing.T) {
	needRoot(t)
	rig.NeedFUSE(t)
	m := machine(t)
	m.Run("init", "lake")
	m.Run("init", "other")
	m.Write("fstab", fmt.Sprintf("%s %s rlfs ro,_netdev,nofail,sync,strictatime,lazytime,x-systemd.automount,hide-history,cache-dir=%s 0 0\n", m.Path("lake"), m.Path("mnt"), m.Path("cache")))

	// mount(8) looks for its helpers in /sbin alone, so this namespace gets one of its own.
	listed := m.Exec("unshare", "--mount", "sh", "-ec", `
		mkdir mnt sbin; ln -s "$0" sbin/mount.rlfs; mount --bind sbin /sbin
		mount --fstab fstab -f "$PWD/mnt"; ls mnt | wc -l
		mount --fstab fstab "$PWD/mnt"; mount --fstab fstab -a; mount --fstab fstab -o remount "$PWD/mnt"
		ls mnt | grep -c @
		mount -t rlfs other mnt 2>&1 | grep -c 'mounted already'; mount -f -t rlfs -o nonsense lake mnt 2>&1 | grep -c 'unknown flag'
		umount mnt; mount -t rlfs -o remount lake mnt 2>&1 | grep -c 'no running'
		mount -t rlfs lake mnt; ls mnt | grep -c @; findmnt -no FSTYPE mnt; umount mnt`, rlfs)
	equal(t, "what it listed", listed, "0\n6\n1\n1\n1\n8\nfuse.rlfs")
}

func TestAWrongBucketSaysWhatToDo(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	m.Refused(1, "no such bucket.*check its name", "mount", strings.Replace(bucket.URL("lake"), "bucket", "other", 1), "mnt", "--daemon")
	m.Refused(1, "no lake.*rlfs init", "mount", bucket.URL("lake"), "mnt")
	m.Refused(1, "check the endpoint", "log", "s3://bucket/lake?use_path_style=true&endpoint=http://"+rig.FreeAddress(t), "--timeout", "100ms")

	m.Env = append(m.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	m.Refused(1, "AWS_ACCESS_KEY_ID", "init", bucket.URL("lake"))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	m := machine(t)
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(m.Run("--help"), -1)
	manual := readText(filepath.Join(rig.Checkout(), "docs/commands.md"))

	for _, command := range commands {
		name := command[1]
		if name == "help" {
			continue
		}
		matches(t, "the help of "+name, m.Run(name, "--help"), `Examples:\n(.*\n)*.*rlfs `+name)
		equal(t, "the manual has "+name, strings.Contains(manual, "rlfs "+name), true)
	}
	equal(t, "the commands were found", len(commands) > 30, true)
}

func TestLongWorkShowsProgressOnATerminal(t *testing.T) {
	m := machine(t)
	linkMany(t, rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id"), m.Path("in"), 1500)
	m.Run("init", "lake")

	shown := m.Exec(rig.Tool(t, "script"), "-qec", "stty cols 100; rlfs append lake t in --create", "/dev/null")
	matches(t, "the terminal", shown, `\r[a-z ]+ +\d+% `)
}
