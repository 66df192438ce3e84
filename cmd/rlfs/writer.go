package main

import (
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

func (a *app) writerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "writer ROOT",
		Short: "Be the root's one writer, and take changes on a socket",
		Long: `Be the root's one writer, and take changes on a socket, until stopped.

Commands on this machine find it by themselves. Without it, each command is the writer for a moment.`,
		Example: `  rlfs writer lake
  rlfs writer s3://bucket/lake --every 1h --older-than 30d --metrics 127.0.0.1:9100
  rlfs writer s3://bucket/lake --standby --listen :7400 --token-file token --tls-cert cert.pem --tls-key key.pem`,
		Args: cobra.ExactArgs(1),
	}

	flags := command.Flags()
	server := newServerFlags(flags)
	process := a.newWriterFlags(flags)
	standby := flags.Bool("standby", false, "wait, and take over when the root's writer closes or its heartbeat stops")
	var every span
	flags.Var(&every, "every", "how often to expire, by --keep-last and --older-than, and run gc")
	retention := newRetentionFlags(flags)
	grace := span(writer.DefaultGrace)
	flags.Var(&grace, "grace", "the grace period of that gc")
	command.MarkFlagsMutuallyExclusive("standby", "takeover")

	command.RunE = func(command *cobra.Command, args []string) error {
		rule := retention.rule()
		needsSchedule := rule != nil || flags.Changed("grace")
		if needsSchedule && every == 0 {
			return fault.Usage.Errorf("--keep-last, --older-than and --grace need --every, which says how often")
		}
		if *standby { // waiting is what it is started for, and may last for months
			notifySystemd(daemon.SdNotifyReady)
		}

		return writer.Serve(command.Context(), args[0], writer.ServeOptions{
			Options:   process.writerOptions(),
			Socket:    server.socket,
			Listen:    server.listen,
			TokenFile: server.tokenFile,
			CertFile:  server.certFile,
			KeyFile:   server.keyFile,
			Metrics:   server.metrics,
			Standby:   *standby,
			Every:     time.Duration(every),
			Expire:    rule,
			Grace:     time.Duration(grace),
			Reword:    flagSpeller{},
			Ready:     a.announce,
		})
	}
	return command
}
