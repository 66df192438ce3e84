package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/rlfs/rlfs/internal/model/names"
)

// openSealed starts an instance that can use only the folders in its options, and whose settings are locked.
func openSealed(ctx context.Context, options Options, generation int) (*sql.DB, error) {
	db, err := openDuckDB()
	if err != nil {
		return nil, err
	}
	if err := configure(ctx, db, settings(options, generation)); err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), db.Close())
	}
	return db, nil
}

func configure(ctx context.Context, db *sql.DB, settings []string) error {
	if _, err := db.ExecContext(ctx, "SET GLOBAL "+strings.Join(settings, "; SET GLOBAL ")); err != nil {
		return err
	}
	return registerFunctions(ctx, db)
}

// leastMemory is what an engine gets, however little its options give.
const leastMemory = 64 << 20

func settings(options Options, generation int) []string {
	var dirs []string
	for _, dir := range options.Dirs {
		// DuckDB checks a pattern against this list as it is spelt, before it finds the files.
		dirs = append(dirs, names.Literal(dir+"/"), names.Literal(names.Glob(dir)+"/"))
	}

	return []string{
		"TimeZone = 'UTC'",
		"Calendar = 'gregorian'",
		fmt.Sprintf("memory_limit = '%dB'", max(options.Memory, leastMemory)),
		// A retired instance may still be spilling, so each has a folder of its own.
		"temp_directory = " + names.Literal(fmt.Sprint(options.Dirs[0], "/spill-", generation)),
		"disabled_optimizers = " + names.Literal(strings.Join(options.WithoutOptimizers, ",")),
		"enable_geoparquet_conversion = false",
		"enable_external_file_cache = false",
		"allocator_background_threads = true",
		"read_ahead_depth = 0", // its files are local, and reading ahead keeps many of them open
		fmt.Sprint("partitioned_write_max_open_files = ", mostOpenOutputs()),

		// The seal comes last, since nothing can be set after it.
		"allowed_directories = [" + strings.Join(dirs, ", ") + "]",
		"enable_external_access = false",
		"allowed_configs = ['threads']",
		"lock_configuration = true",
	}
}

// mostOpenOutputs is how many partitions' files one query may have open. The system may allow few descriptors.
func mostOpenOutputs() uint64 {
	const usual = 100
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return usual
	}
	return min(max(limit.Cur/8, 1), usual)
}
