package main

import (
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/pflag"
)

// serverFlags say where a server listens.
type serverFlags struct{ socket, listen, tokenFile, certFile, keyFile, metrics string }

const metricsUsage = "serve /metrics and /healthz on this `ADDRESS`, such as 127.0.0.1:9100"

func newServerFlags(flags *pflag.FlagSet) *serverFlags {
	s := &serverFlags{}
	flags.StringVar(&s.socket, "socket", "", "the `PATH` of the Unix socket; it is printed once it answers")
	flags.StringVar(&s.listen, "listen", "", "also listen on this TCP `ADDRESS`, with a token, and off loopback with TLS")
	flags.StringVar(&s.tokenFile, "token-file", "", "the `FILE` with the token that TCP clients must send")
	addTLSFlags(flags, &s.certFile, &s.keyFile)
	flags.StringVar(&s.metrics, "metrics", "", metricsUsage)
	return s
}

func addTLSFlags(flags *pflag.FlagSet, certFile, keyFile *string) {
	flags.StringVar(certFile, "tls-cert", "", "the certificate's `FILE`, in PEM")
	flags.StringVar(keyFile, "tls-key", "", "its key's `FILE`, in PEM")
}

// announce tells the user, and systemd, that a server answers.
func (a *app) announce(socket string) {
	_ = a.result(map[string]string{"socket": socket}, "%s", socket) // it serves all the same
	notifySystemd(daemon.SdNotifyReady)
}
