package replica

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"connectrpc.com/connect"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/socket"
	"github.com/rlfs/rlfs/internal/platform/telemetry"
)

// DefaultMaxRows is the limit on an answer's rows.
const DefaultMaxRows = 10_000

// ServeOptions configure a query node.
type ServeOptions struct {
	// Socket is the path of the Unix socket; one in this user's runtime folder if empty.
	Socket string
	// Listen, if set, is a TCP address. It needs a TokenFile, and off loopback a certificate.
	Listen, TokenFile, CertFile, KeyFile string
	// Timeout and MaxRows bound every query; the roots' timeout and DefaultMaxRows if zero.
	Timeout time.Duration
	MaxRows int64
	// Metrics, if set, is the address for /metrics and /healthz.
	Metrics string
	// Ready, if set, is called with the socket's path once queries are answered.
	Ready func(socket string)
}

type handler struct {
	pool      *Pool
	options   ServeOptions
	durations *prometheus.HistogramVec
}

// Serve answers api.QueryService until ctx ends.
func (p *Pool) Serve(ctx context.Context, options ServeOptions) (err error) {
	options.Timeout, options.MaxRows = cmp.Or(options.Timeout, p.roots.Options.Timeout), cmp.Or(options.MaxRows, DefaultMaxRows)
	if options.Timeout < 0 || options.MaxRows < 0 {
		return fault.Usage.Errorf("‹query_timeout› and ‹max_rows› cannot be negative")
	}
	if _, err := p.open(); err != nil {
		return err
	}
	if options.Socket == "" {
		var identity strings.Builder
		for _, root := range p.roots.All() {
			identity.WriteString(root.Location().Identity())
		}
		if options.Socket, err = socket.RuntimePath(identity.String(), "-serve.sock"); err != nil {
			return err
		}
	}
	if socket.Answers(ctx, options.Socket) {
		return fault.Usage.Errorf("something listens on %s already; choose another path with ‹socket›", options.Socket)
	}
	metrics, err := telemetry.Bind(ctx, options.Metrics)
	if err != nil {
		return err
	}
	defer metrics.Close()
	server, err := socket.Bind(ctx, socket.Endpoint{Socket: options.Socket, Listen: options.Listen, TokenFile: options.TokenFile, CertFile: options.CertFile, KeyFile: options.KeyFile})
	if err != nil {
		return err
	}
	defer func() {
		draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), options.Timeout)
		defer cancel()
		server.Close(draining)
	}()
	h := handler{p, options, telemetry.Durations("query_seconds", "How long queries took.")}
	const maxRequest = 4 << 20
	prefix, calls := api.NewQueryServiceHandler(h, socket.HandlerOptions(maxRequest))
	mux := http.NewServeMux()
	mux.Handle(prefix, socket.Impatient(calls))
	if err := server.Serve(mux, p.logger); err != nil {
		return err
	}
	metrics.Serve(func(sample telemetry.Sample) { p.roots.Sample(sample); p.Sample(sample) }, p.roots.Check, h.durations)
	p.logger.Info("queries are answered", "socket", server.Path(), "listen", server.Address())
	if options.Ready != nil {
		options.Ready(server.Path())
	}
	<-ctx.Done()
	return nil
}

func (h handler) Query(ctx context.Context, r *connect.Request[api.QueryRequest]) (*connect.Response[api.QueryResponse], error) {
	start, timeout, maxRows := time.Now(), h.options.Timeout, h.options.MaxRows
	if wanted := r.Msg.Timeout.AsDuration(); wanted > 0 {
		timeout = min(timeout, wanted)
	}
	if r.Msg.MaxRows > 0 {
		maxRows = min(maxRows, r.Msg.MaxRows)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the query took longer than %s: %w", timeout, context.DeadlineExceeded))
	defer cancel()
	response, err := h.pool.Query(ctx, r.Msg.Sql, r.Msg.Parameters, maxRows)
	h.durations.WithLabelValues(socket.Outcome(err)).Observe(time.Since(start).Seconds())
	if err != nil {
		return nil, socket.ToWire(err)
	}
	return connect.NewResponse(response), nil
}
