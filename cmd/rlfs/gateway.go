package main

import (
	"context"
	"net"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/rlfs/rlfs/internal/gateway"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
	"github.com/rlfs/rlfs/internal/tree"
)

func (a *app) gatewayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "gateway [NAME=]ROOT... --listen ADDRESS (--keys-file FILE | --anonymous)",
		Short: "Serve the tree as a read-only S3 bucket, and as pages for a browser",
		Long: `Serve the tree as a read-only S3 bucket, so that any client on any system can read
s3://lake/@snapshot/7/main/orders/data/*.parquet. It needs no FUSE, and a ROOT is any that rlfs mount takes.
It keeps no state, so any number of gateways can stand behind one load balancer. It prints its address once it answers.`,
		Example: `  rlfs gateway lake --listen 127.0.0.1:9000 --anonymous
  rlfs gateway s3://bucket/lake --listen :443 --keys-file keys --tls-cert cert.pem --tls-key key.pem`,
	}

	g := &gatewayFlags{app: a, options: gateway.Options{Reword: flagSpeller{}}}
	flags := command.Flags()
	flags.StringVar(&g.endpoint.Listen, "listen", "", "the TCP `ADDRESS` to listen on; off loopback it needs TLS")
	flags.StringVar(&g.keysFile, "keys-file", "", "the `FILE` of who may read, with an access key and its secret on each line")
	flags.BoolVar(&g.options.Anonymous, "anonymous", false, "let anyone who can reach the address read")
	flags.StringVar(&g.options.Bucket, "bucket", "lake", "the bucket's `NAME`")
	addTLSFlags(flags, &g.endpoint.CertFile, &g.endpoint.KeyFile)
	flags.BoolVar(&g.hideHistory, "hide-history", false, "leave the top's @ folders out of listings, for clients that crawl a folder at a time")
	flags.StringVar(&g.metrics, "metrics", "", metricsUsage)
	g.reader = a.newReaderFlags(flags).withRoots()
	g.replicas = newReplicaFlags(flags)
	require(command, "listen")

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := g.finishOptions(); err != nil {
			return err
		}
		return g.serve(command.Context(), args)
	}
	return command
}

// gatewayFlags configure a gateway.
type gatewayFlags struct {
	*app
	options           gateway.Options
	endpoint          socket.Endpoint
	keysFile, metrics string
	hideHistory       bool
	reader            *readerFlags
	replicas          *replicaFlags
}

func (g *gatewayFlags) finishOptions() (err error) {
	g.options.Memory = g.reader.memory.bytes()
	if err := gateway.CheckBucket(g.options.Bucket); err != nil {
		return err
	}

	hasKeys := g.keysFile != ""
	if hasKeys == g.options.Anonymous {
		return fault.Usage.Errorf("say who may read: give either --keys-file, or --anonymous for anyone who can reach the address")
	}
	if hasKeys {
		g.options.Keys, err = gateway.ReadKeys(g.keysFile)
	}
	return err
}

func (g *gatewayFlags) serve(ctx context.Context, arguments []string) error {
	listener, err := g.endpoint.ListenTCP(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	metrics, err := telemetry.Bind(ctx, g.metrics)
	if err != nil {
		return err
	}
	defer metrics.Close()

	return g.reader.keepOpen(ctx, arguments, g.replicas, func(ctx context.Context, open served) error {
		shown := tree.New(open.roots, tree.Options{
			Base:        gateway.BaseOf(g.options.Bucket),
			HideHistory: g.hideHistory,
			IsOneOfMany: true,
			Replicas:    open.pool,
			Reword:      flagSpeller{},
		})
		defer shown.Close()

		front := gateway.New(shown.Nodes, g.options)
		sampleAll := func(sample telemetry.Sample) {
			open.sample(sample)
			front.Sample(sample)
		}
		metrics.Serve(sampleAll, open.roots.Check, front.Collector())

		g.announce(listener.Addr())
		return front.Serve(ctx, listener, g.logger)
	})
}

// announce tells the user, and systemd, that the gateway answers.
func (g *gatewayFlags) announce(address net.Addr) {
	endpoint := "http://" + address.String()
	if g.endpoint.CertFile != "" {
		endpoint = "https://" + address.String()
	}
	_ = g.result(map[string]string{"endpoint": endpoint, "bucket": g.options.Bucket}, "%s", endpoint) // it serves all the same
	notifySystemd(daemon.SdNotifyReady)
}
