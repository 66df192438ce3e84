package hive

import (
	"context"
	"os"
	"path"
	"path/filepath"
)

// Place is where files lie: this machine's disk, or one bucket. Its paths start with a slash. A Search uses
// it to look beside and above what the user gave. That may not be allowed, so what cannot be seen counts as absent.
type Place interface {
	// Name is what messages call a path.
	Name(path string) string
	// HasFile reports whether there is a file at a path.
	HasFile(ctx context.Context, path string) bool
	// Sample returns the names of some of the things in a folder, and none if there is no such folder.
	Sample(ctx context.Context, folder string) []string
}

// SampleSize is how many names are enough for Place.Sample.
const SampleSize = 100

// Target is a file or a folder that the user gave.
type Target struct {
	Place Place
	// Shown is what messages call it.
	Shown string
	// Path is where it is. Typed is the path that led there, which differs if it went through links.
	Path, Typed string
}

// OnDisk is the target at a path of this machine.
func OnDisk(text string) (Target, error) {
	typed, err := filepath.Abs(text)
	if err != nil {
		return Target{}, err
	}

	resolved, err := filepath.EvalSymlinks(typed)
	if err != nil { // a pipe has no real path, and opening a file that is missing will say so
		resolved = typed
	}
	return Target{Place: disk{}, Shown: text, Path: resolved, Typed: typed}, nil
}

// parent is the folder that holds a file.
func (t Target) parent() Target {
	t.Path = path.Dir(t.Path)
	t.Typed = path.Dir(t.Typed)
	return t
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

type disk struct{}

func (disk) Name(path string) string { return path }

func (disk) HasFile(_ context.Context, path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (disk) Sample(_ context.Context, folder string) []string {
	if !isFolder(folder) { // opening a pipe would block
		return nil
	}

	opened, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer opened.Close()

	names, _ := opened.Readdirnames(SampleSize) // those that it could read will do
	return names
}
