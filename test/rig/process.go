package rig

import (
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Process is a program that runs in the background.
type Process struct {
	t              T
	command        *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// Result is how a program ended. Code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Start starts a program, which is stopped when the test ends.
func Start(t T, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, done: make(chan struct{})}
	command.Stdout = &p.stdout
	command.Stderr = &p.stderr
	command.WaitDelay = time.Second
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Pdeathsig = syscall.SIGTERM // a test that panics runs no cleanup

	Check(t, command.Start())
	go func() {
		_ = command.Wait() // Wait has the code
		close(p.done)
	}()

	t.Cleanup(func() {
		stderr := p.Stop().Stderr
		raced := strings.Contains(stderr, "WARNING: DATA RACE")
		dumpedStacks := strings.Contains(stderr, "\ngoroutine ")
		if raced || dumpedStacks {
			t.Errorf("%s crashed:\n%s", command, stderr)
		}
	})
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Stdout is what it has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what it has logged so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Ended reports whether it has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Await waits for something that the process is to bring about, and fails if that ends first.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool {
		ended := p.Ended() // asked first, so that what the process did just before it ended counts
		if holds() {
			return true
		}
		if ended {
			p.t.Fatalf("%s ended before %s: %s", p.command, what, p.Stderr())
		}
		return false
	})
}

// AwaitSocket returns the path that a server prints once it answers.
func (p *Process) AwaitSocket() string {
	p.t.Helper()
	p.Await("it printed its socket", func() bool { return strings.HasSuffix(p.Stdout(), "\n") })
	return strings.TrimSpace(p.Stdout())
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Wait returns once the process has ended. One that hangs is made to say where.
func (p *Process) Wait() Result {
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.Signal(syscall.SIGQUIT)
		time.AfterFunc(5*time.Second, func() { p.Signal(syscall.SIGKILL) })
		<-p.done
	}
	return Result{Code: p.command.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.Stderr()}
}

// Patience is how long a process may take before it counts as hung.
var Patience = 4 * time.Minute

// Stop asks the process to end, and waits.
func (p *Process) Stop() Result {
	p.Signal(syscall.SIGTERM)
	p.Signal(syscall.SIGCONT)
	return p.Wait()
}

// Kill is kill -9.
func (p *Process) Kill() Result {
	p.Signal(syscall.SIGKILL)
	return p.Wait()
}

// Usage returns the most memory that a running process has had resident, and the CPU time that it has taken.
func (p *Process) Usage() (peak int64, cpu time.Duration) {
	proc, _ := procfs.NewProc(p.PID()) // one that has ended has neither
	status, _ := proc.NewStatus()
	stat, _ := proc.Stat()
	return int64(status.VmHWM), time.Duration(stat.CPUTime() * float64(time.Second))
}
