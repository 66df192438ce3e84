package main

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/rlfs/rlfs/test/rig"
)

// mountPeer mounts the bucket with rclone or s3fs, and an empty cache.
func (b *bench) mountPeer(name string) (pattern string, stop func()) {
	dir := rig.TempDir(b.T)
	point := dir + "/mnt"
	rig.Check(b.T, os.Mkdir(point, 0o777))

	command := b.Command(rig.Tool(b.T, name), b.peerArguments(name, point, dir+"/cache")...)
	command.Env = append(command.Env, "AWSACCESSKEYID="+rig.AccessKey, "AWSSECRETACCESSKEY="+rig.SecretKey)
	process := rig.Start(b.T, command)
	stop = func() {
		rig.UnmountUnder(point)
		process.Stop()
		rig.Check(b.T, os.RemoveAll(dir))
	}
	b.T.Cleanup(stop)

	process.Await("it had mounted", func() bool {
		entries, _ := os.ReadDir(point)
		return len(entries) > 0
	})
	return point + "/plain/%s", stop
}

func (b *bench) peerArguments(name, point, cache string) []string {
	if name == "s3fs" {
		return []string{rig.BucketName, point, "-f", "-o", "ro,use_path_request_style,url=" + b.slow.Endpoint + ",use_cache=" + cache}
	}
	return []string{
		"mount", ":s3:" + rig.BucketName, point, "--read-only",
		"--vfs-cache-mode", "full", "--cache-dir", cache,
		"--s3-provider", "Minio", "--s3-env-auth", "--s3-endpoint", b.slow.Endpoint,
	}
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

	httpfs := func(more string) func() time.Duration {
		return func() time.Duration { return b.query(w, plainFolder, b.httpfsSetup()+more) }
	}
	return append(all, contender{"httpfs", httpfs("")}, contender{"httpfs, 32 threads", httpfs("SET threads = 32;")})
}

// httpfsSetup is the SQL with which DuckDB reads the bucket by the slow way.
func (b *bench) httpfsSetup() string { return rig.HTTPFS(b.slow.Endpoint) }

// checkAhead holds rlfs to the time of the best of the peers, if any were measured.
func checkAhead(results map[string]result, others []contender) {
	if len(others) == 0 {
		return
	}
	best := slices.MinFunc(others, func(a, b contender) int { return cmp.Compare(results[a.name].took, results[b.name].took) })
	atMost("cold, over the best peer ("+best.name+")", ratio(results["rlfs"], results[best.name]), 1)
}
