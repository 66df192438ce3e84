package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/store"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import ROOT CATALOG.ducklake",
		Short: "Bring a DuckLake over, with its history",
		Long: `Bring a DuckLake 1.0 over into a new root, with its history. The source is never changed.

Run again, it goes on after a kill, or brings over the snapshots that are new.`,
		Example: `  rlfs import lake sales.ducklake
  rlfs import lake sales.ducklake --in-place --data-path s3://bucket/sales`,
		Args: cobra.ExactArgs(2),
	}
	request, flags := &api.ImportRequest{}, command.Flags()
	var from number
	flags.StringVar(&request.DataPath, "data-path", "", "the `PATH` or URL of the lake's data, if not where its catalog says")
	flags.BoolVar(&request.InPlace, "in-place", false, "leave the data where it is; mounts then need --allow-data")
	flags.Var(&from, "from-snapshot", "skip the history before this snapshot")
	s := a.newSessionFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if request.FromSnapshot, s.Create = from.value, true; request.DataPath != "" {
			if request.DataPath, err = absolute(request.DataPath); err != nil {
				return err
			}
		}
		if request.Catalog, err = filepath.Abs(args[1]); err == nil {
			_, err = os.Stat(request.Catalog) // before a root is made for it
		}
		if err = cmp.Or(engine.Available(), err); err != nil {
			return err
		}
		return s.with(command.Context(), args[0], func(session *writer.Session) error {
			response, err := session.Import(command.Context(), request)
			if err != nil {
				return err
			}
			if !a.json {
				a.notify(append(response.Notices, "imported "+counted(response.Imported, "snapshot"))...)
			}
			return a.result(map[string]any{"snapshot": response.Snapshot, "imported": response.Imported, "notices": append([]string{}, response.Notices...)}, "%d", response.Snapshot)
		})
	}
	return command
}

// absolute makes a path independent of the working folder, and leaves a URL as it is.
func absolute(text string) (string, error) {
	location, err := store.Parse(text)
	return location.URL(), err
}
