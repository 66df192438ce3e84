package main

import (
	"io"
	"log/slog"
	"os"
	"sync"
)

func (a *app) startLogging() error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(a.logLevel.value)); err != nil {
		return err
	}

	a.logs.redirect(os.Stderr)
	a.logger = slog.New(logHandler(a.logFormat.value, &a.logs, level))
	slog.SetDefault(a.logger)
	return nil
}

func logHandler(format string, out io.Writer, level slog.Level) slog.Handler {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: logWithFlags}
	if format == "json" {
		return slog.NewJSONHandler(out, options)
	}
	return slog.NewTextHandler(out, options)
}

// openLog returns nil if there is no path.
func openLog(path string) (*os.File, error) {
	if path == "" {
		return nil, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// logSink is where logs go, which changes when a mount leaves its terminal.
type logSink struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *logSink) redirect(out io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = out
}

func (l *logSink) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}
