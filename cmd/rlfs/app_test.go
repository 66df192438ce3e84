package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/rig"
)

func expectText(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func expectUsageError(t *testing.T, what string, err error, text string) {
	t.Helper()
	if !fault.Usage.Is(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got %v, want an error of usage with %q", what, err, text)
	}
}

func TestVariablesFillTheFlagsThatAreNotSet(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	given := flags.String("given", "", "")
	cacheDir := flags.String("cache-dir", "", "")
	empty := flags.String("empty", "default", "")
	help := flags.Bool("help", false, "")
	repeated := flags.StringArray("repeated", nil, "")
	rig.Check(t, flags.Parse([]string{"--given=flag"}))

	t.Setenv("RLFS_GIVEN", "variable")
	t.Setenv("RLFS_CACHE_DIR", "two\nlines")
	t.Setenv("RLFS_EMPTY", "")
	t.Setenv("RLFS_HELP", "true")
	t.Setenv("RLFS_REPEATED", "a,b\nc\n")
	rig.Check(t, applyEnvironment(flags))

	got := fmt.Sprintf("%q %q %q %t %q", *given, *cacheDir, *empty, *help, *repeated)
	expectText(t, "the flags", got, `"flag" "two\nlines" "default" false ["a,b" "c"]`)
}

func TestEveryBadVariableIsNamed(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.Var(new(size), "a", "")
	flags.Var(new(span), "b", "")
	t.Setenv("RLFS_A", "big")
	t.Setenv("RLFS_B", "long")

	message := fmt.Sprint(applyEnvironment(flags))
	if !strings.HasPrefix(message, "RLFS_A: ") || !strings.Contains(message, "\nRLFS_B: ") {
		t.Errorf("got %s", message)
	}
}

// None of these may get as far as the root, which does not exist.
func TestWrongUsageIsRefusedBeforeAnyWork(t *testing.T) {
	t.Chdir(t.TempDir())

	for commandLine, want := range map[string]string{
		"delete lake t":                          "give either --where",
		"append lake t f --replace --sync":       "none of the others can be",
		"append lake t f --replace-where=":       "--replace-where is empty",
		"append lake t f --sync":                 "needs --in-place",
		"append lake t - --in-place":             "cannot take standard input",
		"append lake t - f -":                    "only once",
		"append lake t f --type INT":             "not of the form COLUMN=TYPE",
		"upsert lake t - - --key id":             "only once",
		"alter lake t add-column c":              "after the table comes one of",
		"alter lake t drop-column c --default 1": "--default goes only with",
		"tag lake name -- -1":                    "is no snapshot",
		"revert lake -- -1":                      "is no snapshot",
		"expire lake":                            "at least one of the flags",
		"drop lake t --writer=unused":            "needs --token-file",
		"writer lake --keep-last 0":              "need --every",
		"writer lake --older-than 0":             "need --every",
		"writer lake --grace 1h":                 "need --every",
		"mount mnt":                              "give a root and a mount point",
		"sql lake q --snapshot=":                 "give a number, head, a tag or an instant",
		"log lake --last 18446744073709551615":   "give a whole number",
		"log lake --log-level loud":              "usage: rlfs log ROOT",
	} {
		err := (&app{}).execute(t.Context(), slices.Concat([]string{"rlfs"}, strings.Fields(commandLine)))
		expectUsageError(t, commandLine, err, want)
	}
}

func TestFailuresAndTheirExitCodes(t *testing.T) {
	for _, c := range []struct {
		err  error
		json bool
		want string
	}{
		{err: errors.New("two\nlines \x1b"), want: "1 rlfs: two\nlines \\x1b\n"},
		{err: fault.Invalid.Errorf("bad"), want: "1 rlfs: bad\n"},
		{err: fault.NotFound.Errorf("gone"), want: "1 rlfs: gone\n"},
		{err: fault.Usage.Errorf("pass ‹allow_data›"), want: "2 rlfs: pass --allow-data\n"},
		{err: fault.Conflict.Errorf("changed"), want: "3 rlfs: changed\n"},
		{err: fault.Fenced.Errorf("pass ‹takeover›"), json: true, want: `4 {"error":"pass --takeover","exit_code":4}` + "\n"},
		{err: fault.Unknown.Errorf("lost"), want: "5 rlfs: lost\n"},
		{err: silentExit(2), want: "2 "},
	} {
		var out strings.Builder
		code := (&app{json: c.json}).reportFailure(&out, c.err)
		expectText(t, c.err.Error(), fmt.Sprint(code, " ", out.String()), c.want)
	}
}
