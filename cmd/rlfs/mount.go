package main

import (
	"context"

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

	roots, err := m.reader.open(ctx, arguments)
	if err != nil {
		return err
	}
	defer roots.Close()
	roots.WarnOfUnreachableData(ctx)
	if err := m.prepareSources(ctx, roots); err != nil {
		return err
	}

	pool, err := m.replicas.open(roots)
	if err != nil {
		return err
	}
	defer pool.Close()

	ctx, stop := m.reader.reloadOnHangup(ctx, roots)
	defer stop()

	m.options.Replicas = pool
	m.options.Origin = liveOrigin{flags: m.reader, roots: roots}
	mount, err := fsnode.Start(roots, point, m.options)
	if err != nil {
		return err
	}

	sampleAll := func(sample telemetry.Sample) {
		roots.Sample(sample)
		pool.Sample(sample)
	}
	metrics.Serve(sampleAll, roots.Check)

	// Up to here, logs and errors have gone to whoever started the mount.
	if isDaemon() {
		m.detach(logs)
	} else if logs != nil {
		m.logs.redirect(logs)
	}
	m.logger.Info("the tree is mounted", "at", point)
	notifySystemd(daemon.SdNotifyReady)
	if !isDaemon() {
		stopShowing := m.showIntake(roots)
		defer stopShowing()
	}
	return mount.Wait(ctx)
}
