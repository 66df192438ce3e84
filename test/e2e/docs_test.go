package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(sh|console|python)\n(.*?)^```")
	localLink = regexp.MustCompile(`\]\(([^:)#]+)(#[^)]*)?\)`)
)

// TestTheManual runs each page's examples, in order, beside the demo. A console block's output must
// be as shown. Blocks marked bash build and test rlfs itself, and are not run from here.
func TestTheManual(t *testing.T) {
	t.Parallel()
	pages := must(filepath.Glob(rig.Checkout() + "/docs/*.md"))
	pages = append(pages, must(filepath.Glob(rig.Checkout()+"/docs/*/*.md"))...)
	pages = append(pages, rig.Checkout()+"/README.md")

	for _, page := range pages {
		text := readText(page)
		name := filepath.Base(page)
		for _, link := range localLink.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}

		if blocks := codeBlock.FindAllStringSubmatch(text, -1); blocks != nil {
			t.Run(name, func(t *testing.T) { runExamples(t, name, blocks) })
		}
	}
}

func runExamples(t *testing.T, page string, blocks [][]string) {
	m := machine(t)
	rig.NeedFUSE(t)
	t.Cleanup(func() { rig.UnmountUnder(m.Dir) })
	for _, tool := range []string{"duckdb", "jq", "curl", "rsync"} {
		rig.Tool(t, tool)
	}
	bucket := rig.BucketShelf(t)
	m.Env = append(m.Env, "AWS_ENDPOINT_URL="+bucket.Bucket.Endpoint)
	rig.NewHandmadeDelta(bucket, rig.NewDuck(t), "warehouse/events").Append(1, 2, 3)

	script := "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\nrlfs demo >/dev/null\n"
	switch page {
	case "README.md":
	case "pipeline.md":
		rig.Check(t, os.Symlink(rig.Shared(t, flightsFile), m.Path(filepath.Base(flightsFile))))
	default:
		script += "cd rlfs-demo\n"
	}

	want := ""
	for _, block := range blocks {
		language, code := block[1], block[2]
		switch language {
		case "sh":
			script += "{\n" + code + "} >&2\n"
		case "python":
			script += needPython(m.T, "polars, pandas") + " >&2 <<'END'\n" + code + "END\n"
		default:
			commands, output := splitTranscript(code)
			script += commands
			want += output
		}
	}

	got := m.Exec("bash", "-e", "-o", "pipefail", m.Write("page.sh", script))
	equal(t, "the transcript", got, strings.TrimSuffix(want, "\n"))
}

// splitTranscript parts the lines of a console block that begin with a prompt from the rest.
func splitTranscript(transcript string) (commands, output string) {
	for line := range strings.Lines(transcript) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			commands += command
		} else {
			output += line
		}
	}
	return commands, output
}

func TestTheManualsCronScriptFailsLoudly(t *testing.T) {
	m := machine(t)
	rig.Tool(t, "duckdb")
	rig.Tool(t, "jq")

	page := readText(rig.Checkout() + "/docs/feed.md")
	script := m.Write("follow.sh", regexp.MustCompile("(?s)<<'END'\n(.*?)\nEND").FindStringSubmatch(page)[1])

	fails := func(pattern string) {
		t.Helper()
		before := readText(m.Path("last-run"))
		result := rig.Start(t, m.Command("sh", script)).Wait()
		equal(t, "it failed", result.Code != 0, true)
		matches(t, "its message", result.Stderr, pattern)
		equal(t, "its place", readText(m.Path("last-run")), before)
	}

	w := newLake(m, "lake", "")
	w.Apply(`{"create": {"table": "orders", "columns": "id INT"}}`)
	m.Write("last-run", "1\n")
	fails("@head")

	m.MountAt(m.Path("mnt"), "lake")
	w.Apply(rig.AppendText("orders", "id\n1\n"))
	w.Apply(`{"alter": {"table": "orders", "add_column": {"name": "note", "type": "VARCHAR", "default": "none"}}}`)
	m.Exec("sh", script)
	equal(t, "the new rows", readText(m.Path("new-3.csv")), "id,note\n1,none\n")

	w.Apply(rig.AppendText("orders", "id\n2\n"))
	w.Apply(rig.AppendText("orders", "id\n3\n"))
	w.Apply(`{"expire": {"keep_last": 1}}`)
	fails("snapshot 3 has expired")
}
