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

// openHome takes the first numbered folder that no other process has, since only one can open a
// DuckDB file. A process that restarts usually gets its own back.
func openHome(cacheDir string, options Options) (h *home, err error) {
	if err := engine.Available(); err != nil {
		return nil, err
	}
	h = &home{}
	if h.scratch, err = scratch.New(""); err != nil {
		return nil, err
	}
	parent, err := filepath.Abs(filepath.Join(cmp.Or(cacheDir, h.scratch.Path), "replicas"))
	for number := 0; err == nil && h.lock == nil; number++ {
		h.dir = filepath.Join(parent, strconv.Itoa(number))
		h.lock, err = lockFolder(h.dir)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the folder for replicas: %w", err), h.scratch.Close())
	}
	// A lookup is planned afresh for each value, and these take a quarter of that time.
	costly := []string{"statistics_propagation", "compressed_materialization", "late_materialization", "common_subplan"}
	h.engine = engine.New(engine.Options{Dirs: []string{h.scratch.Path, h.dir}, Memory: options.Memory, MemorySetting: "‹replica_memory›", Pool: options.Connections, WithoutOptimizers: costly})
	return h, nil
}

// lockFolder returns nil if another process has the folder.
func lockFolder(dir string) (*os.File, error) {
	if err := errors.Join(private.MakeDir(filepath.Dir(dir)), private.MakeDir(dir)); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return folder, nil
	}
	if folder.Close(); errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, err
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
		identity += lake.Roots()[0].Location().Identity()
	}
	return filepath.Join(h.dir, fmt.Sprintf("%.12x%s", sha256.Sum256([]byte(identity)), fileEnding))
}

func sizeOf(file string) (size int64) {
	for _, path := range []string{file, file + walEnding} {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

func remove(file string) {
	_ = os.Remove(file + walEnding) // what cannot be removed fails when it is next attached
	_ = os.Remove(file)
}

// makeRoom deletes other replicas, least recently used first, until all fit in the budget with extra
// bytes to spare. Those in use are not touched, so the budget can be passed while they are.
func (p *Pool) makeRoom(h *home, extra int64) {
	for {
		paths, _ := filepath.Glob(filepath.Join(globEscape(h.dir), "*"+fileEnding)) // the pattern is well formed
		used, modified := extra, map[string]int64{}
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				used, modified[path] = used+sizeOf(path), info.ModTime().UnixNano()
			}
		}
		slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(modified[a], modified[b]) })
		p.mu.Lock()
		for _, path := range paths {
			if used > p.options.DiskSize && p.resident[path] == nil {
				used -= sizeOf(path)
				remove(path)
			}
		}
		var victim *replica
		if used > p.options.DiskSize {
			victim = p.takeIdlest(nil)
		}
		p.mu.Unlock()
		if victim == nil || p.evict(victim) != nil {
			return
		}
	}
}

func globEscape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(path)
}
