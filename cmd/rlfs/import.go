package main

import (
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import ROOT SOURCE",
		Short: "Bring another system's lake into a root, with its history",
		Long: `Bring a Delta or Iceberg table, a DuckLake, a folder of Parquet or a warehouse into a new root, with its history.
The source is never changed. Run again, it goes on after a kill, or brings over the versions that are new.`,
		Example: `  rlfs import lake s3://bucket/warehouse/events
  rlfs import s3://bucket/mirror s3://bucket/warehouse --in-place --follow
  rlfs import lake sales.ducklake --in-place --data-path s3://bucket/sales`,
		Args: cobra.ExactArgs(2),
	}

	request := &api.ImportRequest{}
	var from moment
	flags := command.Flags()
	flags.StringVar(&request.DataPath, "data-path", "", "the `PATH` or URL of a DuckLake's data, if not where its catalog says")
	flags.BoolVar(&request.InPlace, "in-place", false, "leave the data where it is; mounts then need --allow-data")
	flags.Var(&from, "from-snapshot", "skip the history before this snapshot of the source: a number, head or an instant")
	flags.StringArrayVar(&request.Tables, "table", nil, "bring over only this `TABLE` or view; may be repeated")
	flags.BoolVar(&request.SkipUnsupported, "skip-unsupported", false, "leave out, by name, the tables that cannot be shown exactly")
	flags.BoolVar(&request.RecordChanges, "follow", false, "go on bringing over new versions, with their changes, until interrupted")
	interval := span(time.Second)
	flags.Var(&interval, "interval", "how long --follow rests between looks at the source")
	connection := a.newSessionFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := engine.Available(); err != nil {
			return err
		}
		if err := locateSource(request, args[1], connection.allowData); err != nil {
			return err
		}
		if err := beginAt(request, from); err != nil {
			return err
		}
		connection.connectOptions.Share = request.RecordChanges // so that expire, gc and tag need not wait for its end

		connect := func(options writer.ConnectOptions) (*writer.Session, error) {
			return writer.ConnectForImport(ctx, args[0], request, options)
		}
		return connection.through(ctx, connect, func(session *writer.Session) error {
			response, err := session.Import(ctx, request)
			if err != nil {
				return err
			}
			if err := a.reportImport(response); err != nil {
				return err
			}
			if !request.RecordChanges {
				return nil
			}

			f := &follower{app: a, session: session, request: request, interval: time.Duration(interval), told: response.Notices}
			return f.run(ctx)
		})
	}
	return command
}

// afterEveryCommit is so by any source's clock, which may be ahead of this machine's.
var afterEveryCommit = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// beginAt says where an import's history starts.
func beginAt(request *api.ImportRequest, from moment) error {
	number, isNumber := from.number()
	instant, isInstant := snapshots.ParseInstant(string(from))
	switch {
	case from == "":
	case isNumber:
		request.FromSnapshot = &number
	case isInstant:
		request.FromTime = timestamppb.New(instant)
	case snapshots.IsHead(string(from)):
		request.FromTime = timestamppb.New(afterEveryCommit)
	default:
		return fault.Usage.Errorf("--from-snapshot takes a number, head, or an instant such as 2026-12-25; a source has no tags of the whole lake")
	}
	return nil
}

func (a *app) reportImport(response *api.ImportResponse) error {
	if !a.json {
		a.notify(response.Notices...)
		a.notify("imported " + display.Counted(response.Imported, "snapshot"))
	}
	result := map[string]any{"snapshot": response.Snapshot, "imported": response.Imported, "notices": allWithFlags(response.Notices)}
	return a.result(result, "%d", response.Snapshot)
}

// locateSource gives a request absolute paths, since the writer may run in another folder.
func locateSource(request *api.ImportRequest, source string, allowData []string) (err error) {
	request.Catalog, err = locate.Absolute(source, "")
	if err != nil {
		return err
	}
	for _, prefix := range allowData {
		allowed, err := absolute(prefix)
		if err != nil {
			return err
		}
		request.AllowData = append(request.AllowData, allowed)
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
