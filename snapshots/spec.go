package snapshots

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)
	hasName   = regexp.MustCompile(`^[^/:=]*=`)
)

// Spec is ROOT or NAME=ROOT with an absolute path, so that it can be read in only one way.
type Spec struct {
	Text string
	// Both and Neither are set if the given text could be NAME=ROOT or one path, and both readings, or
	// neither, lead to a lake. Each says so. The text is then taken as NAME=ROOT.
	Both, Neither string
}

// ResolveSpec reads ROOT or NAME=ROOT, whose path starts at dir, or if that is empty at the working folder.
// A text such as env=prod/lake is one path if that leads to a lake, and prod/lake does not.
func ResolveSpec(text, dir string) (Spec, error) {
	name := hasName.FindString(text)
	root, err := absoluteRoot(text[len(name):], dir)
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{Text: name + root}
	if name == "" || strings.Contains(text, "://") {
		return spec, nil
	}

	whole, err := absoluteRoot(text, dir)
	if err != nil {
		return Spec{}, err
	}
	switch asPath, asNamed := mayBeLake(whole), mayBeLake(root); {
	case asPath && asNamed:
		spec.Both = fmt.Sprintf("%s is taken as NAME=ROOT, for the lake at %s; for the lake at %s, write ./%[1]s", text, root, whole)
	case asPath:
		spec.Text = whole
	case !asNamed:
		spec.Neither = fmt.Sprintf("%s is no lake either as NAME=ROOT, which would be %s, or as a path, %s", text, cmp.Or(root, "empty"), whole)
	}
	return spec, nil
}

// AbsoluteSpec is the text of ResolveSpec.
func AbsoluteSpec(spec, dir string) (string, error) {
	resolved, err := ResolveSpec(spec, dir)
	return resolved.Text, err
}

func absoluteRoot(root, dir string) (string, error) {
	if root == "" || strings.Contains(root, "://") || filepath.IsAbs(root) {
		return root, nil
	}
	return filepath.Abs(filepath.Join(dir, root))
}

// mayBeLake reports whether a folder has a lake's manifests, or does not let us see.
func mayBeLake(folder string) bool {
	if folder == "" {
		return false
	}
	_, err := os.Stat(filepath.Join(folder, lsm.ManifestFolder))
	return err == nil || os.IsPermission(err)
}

// splitSpec returns the name, given or not, and the location of NAME=ROOT or ROOT.
func splitSpec(spec string) (string, store.Location, error) {
	var name string
	if hasName.MatchString(spec) {
		name, spec, _ = strings.Cut(spec, "=")
	}
	location, err := store.Parse(spec)
	return cmp.Or(name, path.Base(location.String())), location, err
}

// LocationOf returns where the root of NAME=ROOT or ROOT is.
func LocationOf(spec string) (store.Location, error) {
	absolute, err := AbsoluteSpec(spec, "")
	if err != nil {
		return store.Location{}, err
	}
	_, location, err := splitSpec(absolute)
	return location, err
}
