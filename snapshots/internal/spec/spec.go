// Package spec reads how users name roots: ROOT or NAME=ROOT.
package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
)

var (
	validName  = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)
	namePrefix = regexp.MustCompile(`^[^/:=]*=`)
)

// HasName reports whether a text is NAME=ROOT.
func HasName(text string) bool { return namePrefix.MatchString(text) }

// Cut divides NAME=ROOT. The name is empty if the text has none.
func Cut(text string) (name, root string) {
	prefix := namePrefix.FindString(text)
	return strings.TrimSuffix(prefix, "="), text[len(prefix):]
}

// CheckName fails unless a root's name can stand in paths and labels.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fault.Usage.Errorf("%q cannot name a root; write NAME=ROOT, with up to 64 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// Split returns the name and the location of NAME=ROOT or ROOT. A root without a name is called after its folder.
func Split(text string) (string, store.Location, error) {
	prefix := namePrefix.FindString(text)
	location, err := store.Parse(text[len(prefix):])
	if err != nil {
		return "", store.Location{}, err
	}

	name := strings.TrimSuffix(prefix, "=")
	if name == "" {
		name = path.Base(location.String())
	}
	return name, location, nil
}

// Spec is ROOT or NAME=ROOT with an absolute path, so that it can be read in only one way.
type Spec struct {
	Text string
	// Both and Neither are set if the given text could be NAME=ROOT or one path, and both readings, or
	// neither, lead to a lake. Each says so. The text is then taken as NAME=ROOT.
	Both, Neither string
}

// Resolve reads ROOT or NAME=ROOT, whose path starts at dir, or if that is empty at the working folder.
// A text such as env=prod/lake is one path if that leads to a lake, and prod/lake does not.
func Resolve(text, dir string) (Spec, error) {
	prefix := namePrefix.FindString(text)
	root, err := absolute(text[len(prefix):], dir)
	if err != nil {
		return Spec{}, err
	}
	spec := Spec{Text: prefix + root}
	if prefix == "" || store.IsURL(text) {
		return spec, nil
	}

	whole, err := absolute(text, dir)
	if err != nil {
		return Spec{}, err
	}
	asPath := mayBeLake(whole)
	asNamed := mayBeLake(root)
	switch {
	case asPath && asNamed:
		spec.Both = fmt.Sprintf("%s is taken as NAME=ROOT, for the lake at %s; for the lake at %s, write ./%[1]s", text, root, whole)
	case asPath, hasContent(whole) && !hasContent(root):
		spec.Text = whole
	case !asNamed && !hasContent(root):
		spec.Neither = fmt.Sprintf("%s is no lake either as NAME=ROOT, which would be %s, or as a path, %s", text, cmp.Or(root, "empty"), whole)
	}
	return spec, nil
}

func absolute(root, dir string) (string, error) {
	if root == "" || store.IsURL(root) || filepath.IsAbs(root) {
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

// hasContent reports whether a path is a file, or a folder that is not empty. Either may be another system's lake.
func hasContent(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = file.ReadDir(1)
	return !errors.Is(err, io.EOF)
}
