package gateway

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// drainTime is how long the requests in progress have to finish, once a gateway is told to stop.
const drainTime = 10 * time.Second

// Serve answers on a listener until the context ends.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           g,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       10 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer server.Close()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		logger.Warn("some requests were cut short", "after", drainTime)
	}
	return nil
}
