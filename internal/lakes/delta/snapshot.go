package delta

import "maps"

// snapshot is the table at one version.
type snapshot struct {
	version  int64
	protocol *protocol
	metadata *metadata
	// files are by their identities.
	files map[string]*fileAction
}

func emptySnapshot() *snapshot {
	return &snapshot{version: beforeFirst, files: map[string]*fileAction{}}
}

func (s *snapshot) clone() *snapshot {
	copied := *s
	copied.files = maps.Clone(s.files)
	return &copied
}

// apply makes the snapshot that of the next version. A commit that gives a file a new deletion vector adds the file
// with that and removes it with the old one, in either order. So a remove counts only if its vector is the file's.
func (s *snapshot) apply(c *commit) {
	s.version = c.version.ID
	if c.protocol != nil {
		s.protocol = c.protocol
	}
	if c.metadata != nil {
		s.metadata = c.metadata
	}

	for _, file := range c.files {
		present := s.files[file.identity]
		switch {
		case !file.isRemove:
			s.files[file.identity] = file
		case present != nil && present.Vector.id() == file.Vector.id():
			delete(s.files, file.identity)
		}
	}
}
