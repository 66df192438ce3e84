package presence

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/records"
)

// Self describes this process.
func Self(socket string, now time.Time) *records.WriterInfo {
	host, _ := os.Hostname() // it is only for messages
	pid := int64(os.Getpid())
	return &records.WriterInfo{
		Host:         host,
		Pid:          pid,
		Machine:      machine(),
		StartTicks:   startTicks(pid),
		Socket:       socket,
		OpenedMicros: now.UnixMicro(),
	}
}

// IsHere reports whether a writer's process is, or was, on this machine.
func IsHere(w *records.WriterInfo) bool { return w.Machine != "" && w.Machine == machine() }

// HasExited reports whether a writer's process is known to be gone. Another may have its id by now,
// but that one has started later.
func HasExited(w *records.WriterInfo) bool { return IsHere(w) && startTicks(w.Pid) != w.StartTicks }

// machine is equal for processes that see the same process ids, and empty if that cannot be told.
func machine() string {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return ""
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return ""
	}

	user := os.Geteuid() // another user's processes may be hidden
	return fmt.Sprintf("%s %s %d", bytes.TrimSpace(boot), namespace, user)
}

// startTicks is when a process started, or zero if there is none with that id, or it has exited.
func startTicks(pid int64) uint64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	return parseStartTicks(stat)
}

// parseStartTicks reads a process's line in /proc. The command's name comes in brackets, and may hold
// any character, so the fields are counted from the last bracket.
func parseStartTicks(stat []byte) uint64 {
	const stateField, startField = 0, 19
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) <= startField {
		return 0
	}

	const zombie, dead = "Z", "X"
	if fields[stateField] == zombie || fields[stateField] == dead {
		return 0
	}
	ticks, _ := strconv.ParseUint(fields[startField], 10, 64) // the kernel writes a number
	return ticks
}
