package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// work is SQL over some of the tables.
type work struct {
	// tables has, for each table in the SQL, the name that it is stored under.
	tables map[string]string
	sql    string
	// answer is the first that any contender gave, and that all must give.
	answer string
}

var runTime = regexp.MustCompile(`(?m)^Run Time \(s\): real ([\d.]+).*\n?`)

// query runs work in DuckDB's command line, and returns the time by DuckDB's own timer. The
// pattern of a table's files has its name for %s.
func (b *bench) query(w *work, pattern, setup string) (took time.Duration) {
	script := setup + "\n.timer on\n"
	for table, stored := range w.tables {
		script += fmt.Sprintf("CREATE VIEW %s AS FROM %s;\n", table, rig.Parquet(fmt.Sprintf(pattern, stored)+"/*.parquet"))
	}
	output := b.Exec(rig.Tool(b.T, "duckdb"), "-unsigned", "-bail", "-csv", "-f", b.Write("query.sql", script+w.sql))
	for _, match := range runTime.FindAllStringSubmatch(output, -1) {
		took += must(time.ParseDuration(match[1] + "s"))
	}
	answer := strings.TrimPrefix(runTime.ReplaceAllString(output, ""), "Success\ntrue\n")
	if w.answer = cmp.Or(w.answer, answer); answer != w.answer || took == 0 {
		b.T.Fatalf("%s gave another answer:\n%.500s\nrather than\n%.500s", pattern, answer, w.answer)
	}
	return took
}

func (b *bench) local(w *work) contender {
	return contender{"local disk", func() time.Duration { return b.query(w, b.Path("plain/%s"), "") }}
}

func (b *bench) through(name string, mount *rig.Mount, w *work) contender {
	return contender{name, func() time.Duration { return b.query(w, mount.Path("main/%s/data"), "") }}
}

func (b *bench) cold(name, root string, w *work) contender {
	return contender{name, func() time.Duration {
		mount, stop := b.coldMount(b.slow.URL(root), "--allow-data", b.slow.URL("plain"))
		defer stop()
		return b.through(name, mount, w).run()
	}}
}

// floor downloads the tables, 64 parts at once, and queries the copies.
func (b *bench) floor(w *work) contender {
	const partSize = 4 << 20
	return contender{"floor", func() time.Duration {
		objects, dir := b.open(b.slow.URL("plain")), b.Path("floor")
		defer os.RemoveAll(dir)
		type part struct {
			key            string
			offset, length int64
		}
		return timed(func() {
			var parts []part
			for _, stored := range w.tables {
				rig.Check(b.T, os.MkdirAll(dir+"/"+stored, 0o777))
				for info, err := range objects.Walk(context.Background(), stored+"/", "") {
					for offset := int64(0); offset < must(info.Size, err); offset += partSize {
						parts = append(parts, part{info.Key, offset, min(partSize, info.Size-offset)})
					}
				}
			}
			parallel(64, len(parts), func(i int) {
				data, file := make([]byte, parts[i].length), must(os.OpenFile(dir+"/"+parts[i].key, os.O_WRONLY|os.O_CREATE, 0o666))
				defer file.Close()
				must(objects.ReadInto(context.Background(), parts[i].key, parts[i].offset, data))
				must(file.WriteAt(data, parts[i].offset))
			})
		}) + b.query(w, dir+"/%s", "")
	}}
}

// mountPeer mounts the bucket with rclone or s3fs, and an empty cache.
func (b *bench) mountPeer(name string) (pattern string, stop func()) {
	dir := rig.TempDir(b.T)
	point := dir + "/mnt"
	rig.Check(b.T, os.Mkdir(point, 0o777))
	command := b.Command(rig.Tool(b.T, name), map[string][]string{
		"rclone": {"mount", ":s3:" + rig.BucketName, point, "--read-only", "--vfs-cache-mode", "full", "--cache-dir", dir + "/cache", "--s3-provider", "Minio", "--s3-env-auth", "--s3-endpoint", b.slow.Endpoint},
		"s3fs":   {rig.BucketName, point, "-f", "-o", "ro,use_path_request_style,url=" + b.slow.Endpoint + ",use_cache=" + dir + "/cache"},
	}[name]...)
	command.Env = append(command.Env, "AWSACCESSKEYID="+rig.AccessKey, "AWSSECRETACCESSKEY="+rig.SecretKey)
	process := rig.Start(b.T, command)
	stop = func() {
		rig.UnmountUnder(point)
		process.Stop()
		rig.Check(b.T, os.RemoveAll(dir))
	}
	b.T.Cleanup(stop)
	process.Await("it had mounted", func() bool { entries, _ := os.ReadDir(point); return len(entries) > 0 })
	return point + "/plain/%s", stop
}

func (b *bench) coldPeers(w *work) (all []contender) {
	if !*peers {
		return nil
	}
	for _, name := range []string{"rclone", "s3fs"} {
		all = append(all, contender{name, func() time.Duration {
			pattern, stop := b.mountPeer(name)
			defer stop()
			return b.query(w, pattern, "")
		}})
	}
	setup := fmt.Sprintf("SET autoinstall_known_extensions = false; LOAD httpfs; CREATE SECRET (TYPE s3, KEY_ID '%s', SECRET '%s', ENDPOINT '%s', URL_STYLE 'path', USE_SSL false, REGION 'us-east-1');",
		rig.AccessKey, rig.SecretKey, strings.TrimPrefix(b.slow.Endpoint, "http://"))
	httpfs := func(more string) func() time.Duration {
		return func() time.Duration { return b.query(w, "s3://"+rig.BucketName+"/plain/%s", setup+more) }
	}
	return append(all, contender{"httpfs", httpfs("")}, contender{"httpfs, 32 threads", httpfs("SET threads = 32;")})
}

func checkAhead(results map[string]result, others []contender) {
	if len(others) > 0 {
		best := slices.MinFunc(others, func(a, b contender) int { return cmp.Compare(results[a.name].took, results[b.name].took) })
		atMost("cold, over the best peer ("+best.name+")", ratio(results["rlfs"], results[best.name]), 1)
	}
}
