package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/storage/lsm"
)

// release is set by the packaging script.
var release string

type versionJSON struct {
	Version string `json:"version"`
	Format  int    `json:"format"`
	Go      string `json:"go"`
	// DuckDB is empty in the static build.
	DuckDB string `json:"duckdb"`
}

func version() versionJSON {
	v := versionJSON{Version: release, Format: lsm.FormatVersion, Go: runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		v.Version = cmp.Or(release, build.Main.Version)
	}
	return v
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of rlfs, its storage format and DuckDB",
		Example: `  rlfs version --json`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			v, build := version(), "static, without DuckDB"
			if engine.Available() == nil {
				if v.DuckDB, err = engine.Version(command.Context()); err != nil {
					return err
				}
				build = "DuckDB " + v.DuckDB
			}
			return a.result(v, "rlfs %s (storage format %d, %s, %s)", v.Version, v.Format, build, v.Go)
		},
	}
}
