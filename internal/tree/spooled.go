package tree

import (
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// spooled is something that DuckDB has made, in a temporary file. Once its name has been removed, its space comes back
// when it has been garbage collected.
type spooled struct {
	file   *os.File
	size   int64
	digest uint64
}

func openSpooled(path string) (*spooled, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	digest := xxhash.New()
	size, err := io.Copy(digest, file)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &spooled{file: file, size: size, digest: digest.Sum64()}, nil
}

// read stops at the file's end.
func (s *spooled) read(offset, length int64) ([]byte, error) {
	data := make([]byte, max(min(length, s.size-offset), 0))
	if _, err := s.file.ReadAt(data, offset); err != nil {
		return nil, err
	}
	return data, nil
}

// cost is the file's share of a budget of disk. Even a small one takes a descriptor, and none takes so much that
// files which are read side by side would push each other out between two reads.
func (s *spooled) cost(budget int64) int64 {
	const fewestFiles, mostFiles = 4, 32
	return min(max(s.size, budget/(mostFiles+1)), budget/(fewestFiles+1))
}
