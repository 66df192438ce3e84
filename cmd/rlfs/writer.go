package main

import (
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

// listenFlags say where a server listens.
type listenFlags struct{ socket, listen, tokenFile, certFile, keyFile, metrics string }

const metricsUsage = "serve /metrics and /healthz on this `ADDRESS`, such as 127.0.0.1:9100"

func newListenFlags(flags *pflag.FlagSet) *listenFlags {
	l := &listenFlags{}
	flags.StringVar(&l.socket, "socket", "", "the `PATH` of the Unix socket; it is printed once it answers")
	flags.StringVar(&l.listen, "listen", "", "also listen on this TCP `ADDRESS`, with a token, and off loopback with TLS")
	flags.StringVar(&l.tokenFile, "token-file", "", "the `FILE` with the token that TCP clients must send")
	flags.StringVar(&l.certFile, "tls-cert", "", "the certificate's `FILE`, in PEM")
	flags.StringVar(&l.keyFile, "tls-key", "", "its key's `FILE`, in PEM")
	flags.StringVar(&l.metrics, "metrics", "", metricsUsage)
	return l
}

// announce tells the user, and systemd, that a server answers.
func (a *app) announce(socket string) {
	_ = a.result(map[string]string{"socket": socket}, "%s", socket) // it serves all the same
	notifySystemd(daemon.SdNotifyReady)
}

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
	l, w := newListenFlags(flags), a.newWriterFlags(flags)
	standby := flags.Bool("standby", false, "wait, and take over when the root's writer closes or its heartbeat stops")
	every, grace := span(0), span(writer.DefaultGrace)
	flags.Var(&every, "every", "how often to expire, by --keep-last and --older-than, and run gc")
	retention := newRetentionFlags(flags)
	flags.Var(&grace, "grace", "the grace period of that gc")
	command.MarkFlagsMutuallyExclusive("standby", "takeover")
	command.RunE = func(command *cobra.Command, args []string) error {
		if every == 0 && (retention.rule() != nil || flags.Changed("grace")) {
			return fault.Usage.Errorf("--keep-last, --older-than and --grace need --every, which says how often")
		}
		if *standby { // waiting is what it is started for, and may last for months
			notifySystemd(daemon.SdNotifyReady)
		}
		return writer.Serve(command.Context(), args[0], writer.ServeOptions{
			Options: w.options(), Socket: l.socket, Listen: l.listen, TokenFile: l.tokenFile, CertFile: l.certFile, KeyFile: l.keyFile, Metrics: l.metrics,
			Standby: *standby, Every: time.Duration(every), Expire: retention.rule(), Grace: time.Duration(grace), Ready: a.announce,
		})
	}
	return command
}
