package main

import (
	"context"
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

// version is the release or, in a build that was not packaged, the module's version.
func version() string {
	if release != "" {
		return release
	}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	return build.Main.Version
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the versions of rlfs, its storage format and DuckDB",
		Example: `  rlfs version --json`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			duckDB, err := duckDBVersion(command.Context())
			if err != nil {
				return err
			}

			build := "DuckDB " + duckDB
			if duckDB == "" {
				build = "static, without DuckDB"
			}
			v := versionJSON{Version: version(), Format: lsm.LatestFormat, Go: runtime.Version(), DuckDB: duckDB}
			return a.result(v, "rlfs %s (storage format %d, %s, %s)", v.Version, v.Format, build, v.Go)
		},
	}
}

// duckDBVersion is empty in the static build.
func duckDBVersion(ctx context.Context) (string, error) {
	isStatic := engine.Available() != nil
	if isStatic {
		return "", nil
	}
	return engine.Version(ctx)
}
