package stage

import (
	"io"
	"os"
	"sync"
)

// spill is one local file that holds a job's small fragments, such as new footers, end to end until they are
// packed. A local file for each would be slow to make and to delete. It is made when it is first needed.
type spill struct {
	newPath func() (string, error)

	mu   sync.Mutex // is not held while bytes are written
	file *os.File
	size int64
}

// add calls write to fill a new range of the file, and returns that range.
func (s *spill) add(length int64, write func(out io.WriterAt, at int64) error) (fragment, error) {
	file, offset, err := s.reserve(length)
	if err != nil {
		return fragment{}, err
	}
	if err := write(file, offset); err != nil {
		return fragment{}, err
	}
	return fragment{path: file.Name(), offset: offset, length: length}, nil
}

func (s *spill) addBytes(data []byte) (fragment, error) {
	return s.add(int64(len(data)), func(out io.WriterAt, at int64) error {
		_, err := out.WriteAt(data, at)
		return err
	})
}

func (s *spill) reserve(length int64) (file *os.File, offset int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.file == nil {
		path, err := s.newPath()
		if err != nil {
			return nil, 0, err
		}
		s.file, err = os.Create(path)
		if err != nil {
			return nil, 0, err
		}
	}

	offset = s.size
	s.size += length
	return s.file, offset, nil
}

func (s *spill) isAt(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file != nil && s.file.Name() == path
}

func (s *spill) close() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.file != nil {
		s.file.Close()
	}
}
