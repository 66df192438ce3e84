package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"log/syslog"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"
)

// A daemon is this program run again with this variable set. Until it is ready, its standard error
// leads to the command that started it, and its standard output is a pipe on which it says so.
const daemonVariable = "_RLFS_DAEMON"

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

// daemonExit is the status of a daemon that failed to start, and has said why.
type daemonExit int

func (d daemonExit) Error() string { return fmt.Sprint("the mount ended with status ", int(d)) }

// startDaemon returns once the daemon is ready, or has failed.
func startDaemon(ctx context.Context, arguments []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, arguments...) //nolint:noctx // it outlives this process
	child.Args[0], child.Env, child.Stderr = "rlfs", append(os.Environ(), daemonVariable+"=1"), os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ready, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(syscall.SIGTERM) })() // it may have ended
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	if err = child.Wait(); child.ProcessState.ExitCode() > 0 {
		return daemonExit(child.ProcessState.ExitCode())
	}
	return fmt.Errorf("the mount ended before it was ready: %w", cmp.Or(err, context.Cause(ctx), io.EOF))
}

func openLog(path string) (*os.File, error) {
	if path == "" {
		return nil, nil
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// detach lets go of the starter's folder and streams, and tells it to return. Logs may be nil.
func (a *app) detach(logs *os.File) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(os.Chdir("/"), unix.Dup3(int(cmp.Or(logs, null).Fd()), unix.Stderr, 0))
	}
	if logs == nil {
		if system, err := syslog.New(syslog.LOG_DAEMON|syslog.LOG_NOTICE, "rlfs"); err == nil {
			a.logs.redirect(system)
		}
	}
	signal.Ignore(syscall.SIGPIPE) // the starter may have been killed
	fmt.Println()
	if err = errors.Join(err, unix.Dup3(int(null.Fd()), unix.Stdout, 0), null.Close()); err != nil {
		a.logger.Warn("the daemon could not let go of its terminal", "error", err)
	}
}

func notifySystemd(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		slog.Warn("systemd could not be notified", "error", err)
	}
}
