package e2e

import (
	"os/exec"
	"path/filepath"

	"github.com/rlfs/rlfs/test/rig"
)

const frameLibraries = "polars, pandas, pyarrow"

// python runs a script of testdata/python, if Polars, pandas and pyarrow are there.
func python(m *rig.Machine, script string, args ...string) {
	m.T.Helper()
	m.Exec(needPython(m.T, frameLibraries), append([]string{pythonScript(script)}, args...)...)
}

func pythonScript(name string) string {
	return filepath.Join(rig.Checkout(), "test/e2e/testdata/python", name)
}

func needPython(t rig.T, modules string) string {
	path := rig.Tool(t, "python3")
	if err := exec.Command(path, "-c", "import "+modules).Run(); err != nil {
		rig.Unavailable(t, "python3 lacks one of %s; .ci/install installs them", modules)
	}
	return path
}
