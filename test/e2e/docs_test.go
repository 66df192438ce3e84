package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

var codeBlock = regexp.MustCompile("(?ms)^```(sh|console|python)\n(.*?)^```")

// TestTheManual runs each page's examples, in order, beside the demo. A console block's output must
// be as shown. Blocks marked bash build and test rlfs itself, and are not run from here.
func TestTheManual(t *testing.T) {
	t.Parallel()
	for _, page := range append(must(filepath.Glob(rig.Checkout()+"/docs/*.md")), rig.Checkout()+"/README.md") {
		text, name := string(must(os.ReadFile(page))), filepath.Base(page)
		for _, link := range regexp.MustCompile(`\]\(([^:)#]+)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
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
	m.Env = append(m.Env, "AWS_ENDPOINT_URL="+rig.FakeS3(t).Endpoint)
	script, want := "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\nrlfs demo >/dev/null\n", ""
	if page != "README.md" {
		script += "cd rlfs-demo\n"
	}
	for _, block := range blocks {
		switch block[1] {
		case "sh":
			script += "{\n" + block[2] + "} >&2\n"
		case "python":
			script += needPython(m.T, "polars, pandas") + " >&2 <<'END'\n" + block[2] + "END\n"
		default:
			for line := range strings.Lines(block[2]) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script += command
				} else {
					want += line
				}
			}
		}
	}
	equal(t, "the transcript", m.Exec("bash", "-e", "-o", "pipefail", m.Write("page.sh", script)), strings.TrimSuffix(want, "\n"))
}
