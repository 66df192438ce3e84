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
	"slices"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/snapshots"
)

// A daemon is this program run again with this variable set. Until it is ready, its standard error
// leads to the command that started it, and its standard output is a pipe on which it says so.
const daemonVariable = "_RLFS_DAEMON"

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

// Every user can see a process's arguments, and a catalog's address may hold a password. So a daemon gets that in a variable.
func argumentVariable(position int) string { return fmt.Sprint("_RLFS_ARGUMENT_", position) }

// hideAddresses returns arguments that are fit to be seen, and variables for what they lack.
func hideAddresses(arguments []string) (shown, variables []string) {
	shown = slices.Clone(arguments)
	for i, argument := range arguments {
		_, source := snapshots.CutSpec(argument)
		if locate.IsAddress(source) {
			shown[i] = strings.TrimSuffix(argument, source) + locate.Redact(source)
			variables = append(variables, argumentVariable(i)+"="+argument)
		}
	}
	return shown, variables
}

// restoreAddresses undoes hideAddresses in a daemon.
func restoreAddresses(shown []string) []string {
	arguments := slices.Clone(shown)
	for i := range arguments {
		arguments[i] = cmp.Or(os.Getenv(argumentVariable(i)), shown[i])
	}
	return arguments
}

// startDaemon returns once the daemon is ready, or has failed.
func startDaemon(ctx context.Context, arguments []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}

	shown, hidden := hideAddresses(arguments)
	child := exec.Command(self, shown...) //nolint:noctx // it outlives this process
	child.Args[0] = "rlfs"
	child.Env = slices.Concat(os.Environ(), hidden, []string{daemonVariable + "=1"})
	child.Stderr = os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ready, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}

	stopForwarding := context.AfterFunc(ctx, func() {
		_ = child.Process.Signal(syscall.SIGTERM) // it may have ended
	})
	defer stopForwarding()

	if _, err := io.ReadFull(ready, make([]byte, 1)); err != nil {
		return whyEnded(ctx, child)
	}
	return nil
}

// whyEnded waits for a daemon that has closed its pipe without saying that it is ready.
func whyEnded(ctx context.Context, child *exec.Cmd) error {
	const message = "the mount ended before it was ready: %w"

	err := child.Wait()
	status := child.ProcessState.ExitCode()
	switch {
	case status > 0:
		return silentExit(status) // the daemon has said why
	case err != nil:
		return fmt.Errorf(message, err)
	case ctx.Err() != nil:
		return fmt.Errorf(message, context.Cause(ctx))
	}
	return fmt.Errorf(message, io.EOF)
}

// detach lets go of the starter's folder and streams, and tells it to return. Logs is nil if they are to go to syslog.
// It takes every step whichever of them fail, since the tree is mounted and the starter waits.
func (a *app) detach(logs *os.File) {
	folderErr := os.Chdir("/")

	var stderrErr error
	if logs != nil {
		stderrErr = unix.Dup3(int(logs.Fd()), unix.Stderr, 0)
	} else {
		stderrErr = silence(unix.Stderr)
		a.logToSyslog()
	}

	signal.Ignore(syscall.SIGPIPE) // the starter may have been killed
	fmt.Println()                  // it waits for this byte
	stdoutErr := silence(unix.Stdout)

	if err := errors.Join(folderErr, stderrErr, stdoutErr); err != nil {
		a.logger.Warn("the daemon could not let go of its terminal", "error", err)
	}
}

// silence points one of this process's streams at /dev/null.
func silence(descriptor int) error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	return unix.Dup3(int(null.Fd()), descriptor, 0)
}

func (a *app) logToSyslog() {
	system, err := syslog.New(syslog.LOG_DAEMON|syslog.LOG_NOTICE, "rlfs")
	if err != nil {
		return // many containers have no syslog
	}
	a.logs.redirect(system)
}

func notifySystemd(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		slog.Warn("systemd could not be notified", "error", err)
	}
}
