package snapshots

import "github.com/rlfs/rlfs/snapshots/internal/spec"

// Spec is ROOT or NAME=ROOT with an absolute path, in its field Text, so that it can be read in only one way.
//
// If the given text could be NAME=ROOT or one path, and both readings lead to a lake, its field Both says so. If neither
// does, its field Neither says so. The text is then taken as NAME=ROOT.
type Spec = spec.Spec

// ResolveSpec reads ROOT or NAME=ROOT, whose path starts at dir, or if that is empty at the working folder.
// A text such as env=prod/lake is one path if that leads to a lake, and prod/lake does not.
func ResolveSpec(text, dir string) (Spec, error) { return spec.Resolve(text, dir) }

// CutSpec divides NAME=ROOT. The name is empty if the text has none.
func CutSpec(text string) (name, root string) { return spec.Cut(text) }

// AbsoluteSpec is the text of ResolveSpec.
func AbsoluteSpec(text, dir string) (string, error) {
	resolved, err := spec.Resolve(text, dir)
	if err != nil {
		return "", err
	}
	return resolved.Text, nil
}

// LocationOf returns where the root of NAME=ROOT or ROOT is.
func LocationOf(text string) (Location, error) {
	absolute, err := AbsoluteSpec(text, "")
	if err != nil {
		return Location{}, err
	}
	_, location, err := spec.Split(absolute)
	return location, err
}
