package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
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

	request := &api.ImportRequest{}
	var from number
	flags := command.Flags()
	flags.StringVar(&request.DataPath, "data-path", "", "the `PATH` or URL of the lake's data, if not where its catalog says")
	flags.BoolVar(&request.InPlace, "in-place", false, "leave the data where it is; mounts then need --allow-data")
	flags.Var(&from, "from-snapshot", "skip the history before this snapshot")
	flags.StringArrayVar(&request.Tables, "table", nil, "bring over only this `TABLE` or view; may be repeated")
	flags.BoolVar(&request.SkipUnsupported, "skip-unsupported", false, "leave out, by name, the tables that cannot be shown exactly")
	connection := a.newSessionFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := engine.Available(); err != nil {
			return err
		}
		if err := locateSource(request, args[1]); err != nil {
			return err
		}
		request.FromSnapshot = from.value

		connect := func(options writer.ConnectOptions) (*writer.Session, error) {
			return writer.ConnectForImport(ctx, args[0], request, options)
		}
		return connection.through(ctx, connect, func(session *writer.Session) error {
			response, err := session.Import(ctx, request)
			if err != nil {
				return err
			}
			return a.reportImport(response)
		})
	}
	return command
}

func (a *app) reportImport(response *api.ImportResponse) error {
	if !a.json {
		a.notify(response.Notices...)
		a.notify("imported " + counted(response.Imported, "snapshot"))
	}
	result := map[string]any{"snapshot": response.Snapshot, "imported": response.Imported, "notices": allWithFlags(response.Notices)}
	return a.result(result, "%d", response.Snapshot)
}

// locateSource gives a request absolute paths, since the writer may run in another folder.
func locateSource(request *api.ImportRequest, catalog string) error {
	if ducklake.IsURL(catalog) {
		return fault.Usage.Errorf("the catalog must be a local file; copy it here first (its data may stay where it is)")
	}

	var err error
	request.Catalog, err = filepath.Abs(catalog)
	if err != nil {
		return err
	}
	if request.DataPath == "" {
		return nil
	}
	request.DataPath, err = absolute(request.DataPath)
	return err
}

// absolute makes a path independent of the working folder, and leaves a URL as it is.
func absolute(text string) (string, error) {
	location, err := store.Parse(text)
	if err != nil {
		return "", err
	}
	return location.URL(), nil
}
