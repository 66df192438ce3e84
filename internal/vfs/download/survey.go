package download

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// survey is what a copy has to do.
type survey struct {
	*job
	Result
	// strays are data files in the folder that the tree does not have, and that lie where a glob of the copy would find them.
	strays []string

	// present has the names of the tree's files that the folder has too.
	present map[string]bool
	// places has those of the tree's data files, and deepest is the greatest depth among them.
	places  map[place]bool
	deepest int
}

// place is where data files lie in a copy, such as in the folders called data that are three deep.
// The zero place is the top, with all its partitions, whatever their keys.
type place struct {
	depth int
	name  string
}

func placeOf(folder string) place {
	names := strings.Split(folder, "/")
	isPlain := func(name string) bool { return name != "." && !strings.Contains(name, "=") }
	if !slices.ContainsFunc(names, isPlain) {
		return place{}
	}
	return place{depth: len(names), name: path.Base(folder)}
}

func (j *job) survey(ctx context.Context) (*survey, error) {
	s := &survey{job: j, present: map[string]bool{}, places: map[place]bool{}}
	err := j.eachFile(ctx, func(f file) error {
		s.add(f)
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	if j.isOneFile() {
		return s, nil
	}

	if err := s.findStrays("."); err != nil {
		return nil, err
	}
	s.Deleted = int64(len(s.strays))
	if s.Deleted > 0 && !j.Delete {
		return nil, fault.Invalid.Errorf("%s has %s of another snapshot or table, such as %s, whose rows a reader would count too; "+
			"copy to another folder, or pass ‹delete› to remove them", j.folder, display.Counted(s.Deleted, "data file"), s.strays[0])
	}
	return s, nil
}

func (s *survey) add(f file) {
	if s.IsData(path.Base(f.name)) {
		at := placeOf(path.Dir(f.name))
		s.places[at] = true
		s.deepest = max(s.deepest, at.depth)
	}
	if _, err := os.Lstat(f.local); err == nil {
		s.present[f.name] = true
	}

	if f.isThere() {
		s.Skipped++
		return
	}
	s.Copied++
	s.Bytes += f.Size
}

// findStrays takes a path under the copy's folder.
func (s *survey) findStrays(folder string) error {
	entries, err := os.ReadDir(filepath.Join(s.folder, folder))
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}

	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if s.IsData(entry.Name()) && s.places[placeOf(folder)] && !s.present[name] {
			s.strays = append(s.strays, filepath.Join(s.folder, name))
		}

		if !entry.IsDir() || placeOf(name).depth > s.deepest {
			continue
		}
		if err := s.findStrays(name); err != nil {
			return err
		}
	}
	return nil
}

func removeAll(paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
