package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rlfs/rlfs/test/rig"
)

// TestScripts runs the transcripts in testdata/script. Besides testscript's own commands they have:
//
//	rlfs ARG...            runs it, and it must succeed
//	fails CODE RE ARG...   runs it, and it must exit so, with a message that matches
//	mount ARG...           rlfs mount --daemon, until the script ends
//	python SCRIPT          runs a script of testdata/python in the script's folder
//	duck SQL [LINE...]     runs a statement in DuckDB; a query must give exactly these rows
//	ls DIR [NAME...]       the folder must list exactly these
//	errno PATH TEXT        reading the path must fail so
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, rig.Environment(rig.TempDir(t), rlfs)...)
			env.Values["duck"] = sync.OnceValue(func() *rig.Duck { return rig.NewDuck(t) })
			env.Values["t"] = env.T()
			env.Defer(func() { rig.UnmountUnder(env.WorkDir) })
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"rlfs":   scriptRlfs,
			"fails":  scriptFails,
			"mount":  scriptMount,
			"python": scriptPython,
			"duck":   scriptDuck,
			"ls":     scriptLs,
			"errno":  scriptErrno,
		},
	})
}

func scriptRlfs(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("rlfs", args...))
}

func scriptFails(ts *testscript.TestScript, _ bool, args []string) {
	code, pattern, command := args[0], args[1], args[2:]
	exit, _ := errors.AsType[*exec.ExitError](ts.Exec("rlfs", command...))

	hasCode := exit != nil && fmt.Sprint(exit.ExitCode()) == code
	hasMessage := regexp.MustCompile(pattern).MatchString(ts.ReadFile("stderr"))
	mayPrint := command[0] == "capture" || command[0] == "verify"
	hasStrayOutput := ts.ReadFile("stdout") != "" && !mayPrint
	if !hasCode || !hasMessage || hasStrayOutput {
		ts.Fatalf("got %v; want exit %s with a match for %q, and no output", exit, code, pattern)
	}
}

func scriptMount(ts *testscript.TestScript, _ bool, args []string) {
	rig.NeedFUSE(ts.Value("t").(rig.T))
	ts.Check(ts.Exec("rlfs", append([]string{"mount", "--daemon"}, args...)...))
}

func scriptPython(ts *testscript.TestScript, _ bool, args []string) {
	interpreter := needPython(ts.Value("t").(rig.T), frameLibraries)
	ts.Check(ts.Exec(interpreter, pythonScript(args[0])))
}

func scriptLs(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)

	hasName := func(entry fs.DirEntry, name string) bool { return entry.Name() == name }
	if !slices.EqualFunc(entries, args[1:], hasName) {
		ts.Fatalf("it lists %v", entries)
	}
}

func scriptErrno(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	_, err := os.ReadFile(path)
	if errors.Is(err, syscall.EISDIR) {
		_, err = os.ReadDir(path)
	}

	if err == nil || !strings.Contains(err.Error(), args[1]) {
		ts.Fatalf("got %v", err)
	}
}

var backquoted = regexp.MustCompile("`[^`]*`")

// scriptDuck takes `path` for a string that is a path in the script's folder, since quotes are awkward there.
func scriptDuck(ts *testscript.TestScript, _ bool, args []string) {
	duck := ts.Value("duck").(func() *rig.Duck)()
	statement := backquoted.ReplaceAllStringFunc(args[0], func(path string) string {
		return rig.Quote(ts.MkAbs(strings.Trim(path, "`")))
	})

	isQuery := strings.HasPrefix(statement, "SELECT") || strings.HasPrefix(statement, "FROM")
	if !isQuery {
		ts.Check(errorOf(duck.DB.Exec(statement)))
		return
	}

	rows, err := duck.Try(statement)
	ts.Check(err)
	if rows != strings.Join(args[1:], "\n") {
		ts.Fatalf("got:\n%s", rows)
	}
}
