package replica

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
	"github.com/rlfs/rlfs/internal/platform/private"
	"github.com/rlfs/rlfs/internal/platform/scratch"
)

// home is where a pool keeps its files, and the engine that they are attached to.
type home struct {
	dir     string
	lock    *os.File
	scratch *scratch.Dir
	engine  *engine.Engine
}

const (
	fileEnding = ".duckdb"
	walEnding  = ".wal"
)

// costlyOptimizers take a quarter of the time to plan a lookup, which is planned afresh for each value.
var costlyOptimizers = []string{"statistics_propagation", "compressed_materialization", "late_materialization", "common_subplan"}

// openHome makes a home under a cache folder, or under a temporary one if that is empty.
func openHome(cacheDir string, options Options) (*home, error) {
	if err := engine.Available(); err != nil {
		return nil, err
	}
	temporary, err := scratch.New("")
	if err != nil {
		return nil, err
	}

	dir, lock, err := lockFreeFolder(filepath.Join(cmp.Or(cacheDir, temporary.Path), "replicas"))
	if err != nil {
		closeErr := temporary.Close()
		return nil, errors.Join(fmt.Errorf("the folder for replicas: %w", err), closeErr)
	}

	sealed := engine.New(engine.Options{
		Dirs:              []string{temporary.Path, dir},
		Memory:            options.Memory,
		MemorySetting:     "‹replica_memory›",
		Pool:              options.Connections,
		WithoutOptimizers: costlyOptimizers,
	})
	return &home{dir: dir, lock: lock, scratch: temporary, engine: sealed}, nil
}

// lockFreeFolder locks the first numbered folder that no other process has, since only one can open a
// DuckDB file. A process that restarts usually gets its own back.
func lockFreeFolder(parent string) (dir string, lock *os.File, err error) {
	parent, err = filepath.Abs(parent)
	if err != nil {
		return "", nil, err
	}
	if err := private.MakeDir(parent); err != nil {
		return "", nil, err
	}

	for number := 0; ; number++ {
		dir = filepath.Join(parent, strconv.Itoa(number))
		lock, err = lockFolder(dir)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			continue
		}
		if err != nil {
			return "", nil, err
		}
		return dir, lock, nil
	}
}

// lockFolder fails with EWOULDBLOCK if another process has the folder.
func lockFolder(dir string) (*os.File, error) {
	if err := private.MakeDir(dir); err != nil {
		return nil, err
	}
	return scratch.Lock(dir)
}

func (h *home) close() {
	h.engine.Close()
	h.lock.Close()
	_ = h.scratch.Close() // the next process clears what is left
}

// fileOf is the path of a table's replica. What it holds is checked against the table, not taken from the name.
func (h *home) fileOf(table query.Table) string {
	identity := fmt.Sprintf("%q %q", table.Name.Database, table.Name.Table.Fold().String())
	if lake := table.Point.Lake; !lake.IsUnion() {
		root := lake.Roots()[0]
		identity += root.Location().Identity() + root.Branch().GetName()
	}
	return filepath.Join(h.dir, fmt.Sprintf("%.12x%s", sha256.Sum256([]byte(identity)), fileEnding))
}

// filesOldestFirst lists the replicas on the disk, by when they were last written or used.
func (h *home) filesOldestFirst() []string {
	files, _ := filepath.Glob(filepath.Join(globEscape(h.dir), "*"+fileEnding)) // the pattern is well formed

	modified := map[string]int64{}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			continue // it has just been removed
		}
		modified[file] = info.ModTime().UnixNano()
	}

	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(modified[a], modified[b]) })
	return files
}

func globEscape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(path)
}

// sizeOf is the bytes of a replica's file and its write-ahead log, of which either may be missing.
func sizeOf(file string) (size int64) {
	for _, path := range []string{file, file + walEnding} {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		size += info.Size()
	}
	return size
}

// removeFile removes a replica's file and its write-ahead log. What cannot be removed fails when it is next attached.
func removeFile(file string) {
	_ = os.Remove(file + walEnding)
	_ = os.Remove(file)
}
