package main

import (
	"context"
	"os"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
)

func (a *app) mountCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mount [NAME=]ROOT... MNT",
		Short: "Mount lakes as a read-only directory tree",
		Long: `Mount lakes as a read-only directory tree, until unmounted or interrupted. MNT/@README.txt is its map.
A ROOT is one of rlfs's own, or another system's lake: a Delta or Iceberg table, a folder of Parquet, a folder of
such tables, iceberg+https://host/path?warehouse=W, FILE.ducklake, ducklake:sqlite:FILE or ducklake:postgres:DSN.
Several appear side by side, or with --union as one lake. A mount never writes to any of them.`,
		Example: `  rlfs mount s3://bucket/warehouse/events mnt --daemon
  rlfs mount s3://bucket/lake /mnt/lake --cache-size 100GiB --allow-other
  rlfs mount a=s3://bucket/a b=s3://bucket/b /mnt/market --union`,
		Args: cobra.MinimumNArgs(1),
	}

	m := &mountFlags{app: a}
	m.options = fsnode.Options{Reword: flagSpeller{}}
	flags := command.Flags()
	background := flags.Bool("daemon", false, "return once the tree answers, and go on in the background")
	flags.StringVar(&m.logFile, "log-file", "", "add logs to this `FILE`; a daemon's otherwise go to syslog")
	flags.BoolVar(&m.options.AllowOther, "allow-other", false, "let other users of this machine read the mount")
	flags.BoolVar(&m.options.HideHistory, "hide-history", false, "leave @snapshot out of listings, for mounts that get crawled")
	flags.StringVar(&m.metrics, "metrics", "", metricsUsage)
	m.reader = a.newReaderFlags(flags).withRoots()
	m.replicas = newReplicaFlags(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		roots := args[:len(args)-1]
		point := args[len(args)-1]
		if len(roots) == 0 && m.reader.rootsFile == "" {
			return fault.Usage.Errorf("give a root and a mount point: rlfs mount ROOT MNT")
		}
		if *background && !isDaemon() {
			return startDaemon(command.Context(), a.arguments)
		}
		return m.serve(command.Context(), roots, point)
	}
	return command
}

// mountFlags configure a mount.
type mountFlags struct {
	*app
	options          fsnode.Options
	logFile, metrics string
	reader           *readerFlags
	replicas         *replicaFlags
}

// serve mounts the roots, and returns once they are unmounted.
func (m *mountFlags) serve(ctx context.Context, arguments []string, point string) error {
	logs, err := openLog(m.logFile)
	if err != nil {
		return err
	}

	metrics, err := telemetry.Bind(ctx, m.metrics)
	if err != nil {
		return err
	}
	defer metrics.Close()

	return m.reader.keepOpen(ctx, arguments, m.replicas, func(ctx context.Context, open served) error {
		m.options.Replicas = open.pool
		m.options.Origin = liveOrigin{flags: m.reader, roots: open.roots}
		mount, err := fsnode.Start(open.roots, point, m.options)
		if err != nil {
			return err
		}
		metrics.Serve(open.sample, open.roots.Check)

		m.announce(point, logs)
		if !isDaemon() {
			stopShowing := m.showIntake(open.roots)
			defer stopShowing()
		}
		return mount.Wait(ctx)
	})
}

// announce says that the tree answers. Logs is nil unless there is a file for them.
func (m *mountFlags) announce(point string, logs *os.File) {
	// Up to here, logs and errors have gone to whoever started the mount.
	if isDaemon() {
		m.detach(logs)
	} else if logs != nil {
		m.logs.redirect(logs)
	}
	m.logger.Info("the tree is mounted", "at", point)
	notifySystemd(daemon.SdNotifyReady)
}
