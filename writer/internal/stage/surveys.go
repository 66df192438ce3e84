package stage

import (
	"sync"

	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// maxSurveyedColumns bounds the memory of a job's surveys, since a request may have a million files.
// Those that come after it has been reached are read once more instead.
const maxSurveyedColumns = 1 << 14

// surveys keeps what Describe has learnt by reading text inputs to their ends, so that Take need not
// read them again to learn the same. An input's File stands for it, since no two inputs share one.
// The zero value is empty.
type surveys struct {
	mu     sync.Mutex // is not held while a file is read
	byFile map[*File]survey
	// columns counts those of all the surveys.
	columns int

	// conversions does the same for Arrow inputs.
	conversions conversions
}

type survey struct {
	text    rows.File
	columns int
}

// open is rows.Open for an input. It uses up the input's survey, if there is one.
func (s *surveys) open(in Input, table []*schema.Column) (rows.File, error) {
	text := s.remove(in)
	if text == nil {
		return rows.Open(in.uploadPath(), in.Name, in.Options, table)
	}
	return text.Reopen(table)
}

// keep notes the survey of an input that has so many columns, if there is room.
func (s *surveys) keep(in Input, text rows.File, columns int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	columns = max(columns, 1) // even a text with none takes some room
	if s.columns+columns > maxSurveyedColumns {
		return
	}
	if s.byFile == nil {
		s.byFile = map[*File]survey{}
	}
	s.byFile[in.File] = survey{text: text, columns: columns}
	s.columns += columns
}

// remove returns nil if the input has no survey.
func (s *surveys) remove(in Input) rows.File {
	s.mu.Lock()
	defer s.mu.Unlock()

	kept := s.byFile[in.File]
	delete(s.byFile, in.File)
	s.columns -= kept.columns
	return kept.text
}
