package e2e

import (
	"bufio"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestAQueryLeavesNothingBehindWhenItsReaderStops(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	m.Run("append", "lake", "t", rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT hash(range) AS id FROM range(200000)"), "--create")
	temporary := rig.TempDir(t)
	m.Env = append(m.Env, "TMPDIR="+temporary)

	for name, c := range map[string]struct {
		signal syscall.Signal
		code   int
	}{
		"head":     {code: 141},
		"Ctrl-C":   {signal: syscall.SIGINT, code: 1},
		"a hangup": {signal: syscall.SIGHUP, code: 1},
	} {
		command := m.Command(m.Binary, "sql", "lake", "FROM t", "--format", "csv")
		pipe := must(command.StdoutPipe())
		rig.Check(t, command.Start())
		equal(t, "the header", must(bufio.NewReader(pipe).ReadString('\n')), "id\n")

		if c.signal == 0 {
			rig.Check(t, pipe.Close())
		} else {
			rig.Check(t, command.Process.Signal(c.signal))
		}
		_ = command.Wait() // the code is checked

		equal(t, "the exit code after "+name, command.ProcessState.ExitCode(), c.code)
		equal(t, "what is left after "+name, len(must(filepath.Glob(temporary+"/*/*"))), 0)
	}
}
