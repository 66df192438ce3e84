package reshape

import (
	"io"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
)

// spool holds converted files one after another: in memory while they are small, and then in a file without a name.
type spool struct {
	held []byte
	file *os.File
	size int64
	// starts says where the file that each footer describes begins.
	starts map[*footer.Footer]int64
}

// mostHeld is the size past which a spool moves to the disk, where it costs a file descriptor.
const mostHeld = 1 << 20

// add appends a file. If the spool must move to the disk, it does so by way of a path that is not in use.
func (s *spool) add(in io.Reader, parsed *footer.Footer, freePath string) error {
	if s.starts == nil {
		s.starts = map[*footer.Footer]int64{}
	}
	s.starts[parsed] = s.size
	s.size += parsed.FileSize

	if s.size <= mostHeld {
		data, err := io.ReadAll(in)
		if err != nil {
			return err
		}
		s.held = slices.Concat(s.held, data)
		return nil
	}

	if s.file == nil {
		if err := s.moveToDisk(freePath); err != nil {
			return err
		}
	}
	_, err := io.Copy(s.file, in)
	return err
}

func (s *spool) moveToDisk(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.file = file
	if err := os.Remove(path); err != nil {
		return err
	}

	if _, err := file.Write(s.held); err != nil {
		return err
	}
	s.held = nil
	return nil
}

func (s *spool) read(offset, length int64) ([]byte, error) {
	if s.file == nil {
		return s.held[offset : offset+length], nil
	}

	data := make([]byte, length)
	if _, err := s.file.ReadAt(data, offset); err != nil {
		return nil, err
	}
	return data, nil
}

// discard frees the disk at once.
func (s *spool) discard() {
	if s.file != nil {
		s.file.Close()
	}
}
