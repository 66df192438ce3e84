package download

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// survey is what a copy has to do.
type survey struct {
	Result
	// strays are data files in the copy that the tree does not have. Beside the others they would make a wrong table.
	strays []string

	// present has the files of the tree that the copy has under their names, and folders those that the copy writes to.
	present, folders map[string]bool
	// partitionKeys has the start, up to its =, of each partition's folder among those.
	partitionKeys map[string]bool
}

func (j *job) survey(ctx context.Context) (*survey, error) {
	top := filepath.Clean(j.folder)
	s := &survey{present: map[string]bool{}, folders: map[string]bool{top: true}, partitionKeys: map[string]bool{}}
	err := j.eachFile(ctx, func(f file) error {
		s.add(f)
		return context.Cause(ctx)
	})
	if err != nil || j.isOneFile() {
		return s, err
	}

	if err := s.findStrays(top, j.IsData); err != nil {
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
	for folder := filepath.Dir(f.local); !s.folders[folder]; folder = filepath.Dir(folder) {
		s.folders[folder] = true
		if key, isPartition := partitionKey(filepath.Base(folder)); isPartition {
			s.partitionKeys[key] = true
		}
	}
	if _, err := os.Lstat(f.local); err == nil {
		s.present[f.local] = true
	}

	if f.isThere() {
		s.Skipped++
		return
	}
	s.Copied++
	s.Bytes += f.Size
}

func partitionKey(name string) (key string, isPartition bool) {
	key, _, isPartition = strings.Cut(name, "=")
	return key, isPartition
}

// findStrays looks only in the folders that the copy writes to, and in other partitions of the same keys.
func (s *survey) findStrays(folder string, isData func(string) bool) error {
	entries, err := os.ReadDir(folder)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}

	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if isData(entry.Name()) && !s.present[path] {
			s.strays = append(s.strays, path)
		}

		key, isPartition := partitionKey(entry.Name())
		isOtherPartition := entry.IsDir() && isPartition && s.partitionKeys[key]
		if !s.folders[path] && !isOtherPartition {
			continue
		}
		if err := s.findStrays(path, isData); err != nil {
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
