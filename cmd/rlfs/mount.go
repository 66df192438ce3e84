package main

import (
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

Several roots appear side by side, or with --union as one lake. A mount never writes to a root.`,
		Example: `  rlfs mount lake mnt --daemon
  rlfs mount s3://bucket/lake /mnt/lake --cache-size 100GiB --allow-other
  rlfs mount a=s3://bucket/a b=s3://bucket/b /mnt/market --union`,
		Args: cobra.MinimumNArgs(1),
	}
	options := fsnode.Options{Reword: withFlags}
	flags := command.Flags()
	background := flags.Bool("daemon", false, "return once the tree answers, and go on in the background")
	logFile := flags.String("log-file", "", "add logs to this `FILE`; a daemon's otherwise go to syslog")
	flags.BoolVar(&options.AllowOther, "allow-other", false, "let other users of this machine read the mount")
	flags.BoolVar(&options.HideHistory, "hide-history", false, "leave @snapshot out of listings, for mounts that get crawled")
	address := flags.String("metrics", "", metricsUsage)
	r, replicas := a.newReaderFlags(flags).withRoots(), newReplicaFlags(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, given, point := command.Context(), args[:len(args)-1], args[len(args)-1]
		if len(given) == 0 && r.rootsFile == "" {
			return fault.Usage.Errorf("give a root and a mount point: rlfs mount ROOT MNT")
		}
		if *background && !isDaemon() {
			return startDaemon(ctx, a.arguments)
		}
		logs, err := openLog(*logFile)
		if err != nil {
			return err
		}
		metrics, err := telemetry.Bind(ctx, *address)
		if err != nil {
			return err
		}
		defer metrics.Close()
		roots, err := r.open(ctx, given)
		if err != nil {
			return err
		}
		defer roots.Close()
		roots.WarnOfUnreachableData(ctx)
		if options.Replicas, err = replicas.open(roots); err != nil {
			return err
		}
		defer options.Replicas.Close()
		ctx, stop := r.reloadOnHangup(ctx, roots)
		defer stop()
		mount, err := fsnode.Start(roots, point, options)
		if err != nil {
			return err
		}
		metrics.Serve(func(sample telemetry.Sample) { roots.Sample(sample); options.Replicas.Sample(sample) }, roots.Check)
		if isDaemon() {
			a.detach(logs)
		} else if logs != nil {
			a.logs.redirect(logs)
		}
		a.logger.Info("the tree is mounted", "at", point)
		notifySystemd(daemon.SdNotifyReady)
		return mount.Wait(ctx)
	}
	return command
}
