// Package verdict keeps the answers to one question about each of a table's files, so that after a commit only its
// new files need asking about.
package verdict

import (
	"slices"
	"unsafe"

	"github.com/rlfs/rlfs/catalog"
)

// Set has an answer for each of some files, which are in the order of their numbers. The zero Set has none.
type Set[V comparable] struct {
	Files   []catalog.Entry
	Answers []V
}

// Ask answers the question for some files. It must call answer once for each, in order, unless it fails.
type Ask[V any] func(files []catalog.Entry, answer func(V)) error

// For returns the answers for another list of files. It asks only about those that s lacks, and leaves s as it is.
func (s Set[V]) For(files []catalog.Entry, ask Ask[V]) (Set[V], error) {
	answers := make([]V, len(files))
	var unknown []catalog.Entry
	var gaps []int // where in answers those of the unknown files go

	old := 0
	for i, file := range files {
		for old < len(s.Files) && s.Files[old].Number < file.Number {
			old++
		}
		if old < len(s.Files) && s.Files[old].FileID == file.FileID {
			answers[i] = s.Answers[old]
			continue
		}
		unknown = append(unknown, file)
		gaps = append(gaps, i)
	}

	err := ask(unknown, func(answer V) {
		answers[gaps[0]] = answer
		gaps = gaps[1:]
	})
	if err != nil {
		return Set[V]{}, err
	}
	return Set[V]{Files: files, Answers: answers}, nil
}

// Where returns the files that got an answer.
func (s Set[V]) Where(answer V) []catalog.Entry {
	var files []catalog.Entry
	for i, file := range s.Files {
		if s.Answers[i] == answer {
			files = append(files, file)
		}
	}
	return slices.Clip(files)
}

// Footprint is about how many bytes the set takes.
func (s Set[V]) Footprint() int64 {
	var answer V
	return int64(len(s.Files)) * int64(unsafe.Sizeof(catalog.Entry{})+unsafe.Sizeof(answer))
}
