// Package telemetry serves Prometheus metrics and a health check.
package telemetry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Sample reports one value of a metric, with its labels as name and value in turn. A metric whose
// name ends in _total is a counter, and any other a gauge.
type Sample func(name, help string, value float64, labels ...string)

// sampler is a collector whose metrics are known only when they are asked for, as roots come and go.
type sampler func(Sample)

func (sampler) Describe(chan<- *prometheus.Desc) {}

func (s sampler) Collect(out chan<- prometheus.Metric) {
	s(func(name, help string, value float64, labels ...string) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		fixed := prometheus.Labels{}
		for i := 0; i < len(labels); i += 2 {
			fixed[labels[i]] = strings.ToValidUTF8(labels[i+1], "?")
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("rlfs_"+name, help, nil, fixed), kind, value)
	})
}

// Server is a bound address for metrics. A nil one does nothing.
type Server struct {
	listener net.Listener
	http     *http.Server
}

// Bind takes an address, or returns nil if that is empty.
func Bind(ctx context.Context, address string) (*Server, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("‹metrics›: %w", err)
	}
	return &Server{listener: listener}, nil
}

// Serve answers /metrics and /healthz in the background.
func (s *Server) Serve(samples func(Sample), health func(context.Context) error, more ...prometheus.Collector) {
	if s == nil {
		return
	}

	registry := prometheus.NewRegistry()
	registry.MustRegister(more...)
	registry.MustRegister(sampler(samples), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", healthHandler(health))
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go s.http.Serve(s.listener) //nolint:errcheck // it ends with Close
}

func healthHandler(health func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
		defer cancel()
		if err := health(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// Close stops the server.
func (s *Server) Close() {
	if s == nil {
		return
	}
	s.listener.Close()
	if s.http != nil {
		s.http.Close()
	}
}

// Durations returns a histogram of how long something took, by its outcome.
func Durations(name, help string) *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{
		Name:    "rlfs_" + name,
		Help:    help,
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 18), // from half a millisecond to about a minute
	}
	return prometheus.NewHistogramVec(options, []string{"outcome"})
}
