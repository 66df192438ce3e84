package verify

import (
	"errors"
	"slices"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Report is what a check found.
type Report struct {
	CatalogObjects int       `json:"catalog_objects"`
	DataObjects    int64     `json:"data_objects"`
	DataBytes      int64     `json:"data_bytes"`
	Problems       []Problem `json:"problems"`
}

// Problem is one damaged object, or one invariant that does not hold.
type Problem struct {
	Object  string   `json:"object"`
	Message string   `json:"message"`
	Affects []Effect `json:"affects"`

	remedy string
}

// Effect is the kept snapshots, from one to another, at which a table needs a damaged object.
type Effect struct {
	Table string `json:"table"`
	// Branch is set if the snapshots are a branch's.
	Branch string `json:"branch,omitempty"`
	From   int64  `json:"from"`
	To     int64  `json:"to"`
}

// What can be done about a problem.
const (
	restoreObject = "copy each damaged object back from a backup"
	restoreRoot   = "where no object is named, restore the whole root from a backup"
	allowData     = "pass the ‹allow_data› that is shown, so that the files outside the root can be checked"
	// An adopted file is known by its version, which a plain copy would not bring back.
	restoreAdopted = "put each adopted file back as it was, with its modification time or ETag, or load its table afresh with rlfs append ‹replace›"
)

// remedyForData says what to do about a problem with a data object.
func remedyForData(problem error, isAdopted bool) string {
	switch {
	case errors.Is(problem, store.ErrNotAllowed):
		return allowData
	case isAdopted:
		return restoreAdopted
	default:
		return restoreObject
	}
}

// Remedies says what can be done about the problems, once for each kind.
func (r *Report) Remedies() []string {
	var remedies []string
	for _, problem := range r.Problems {
		if !slices.Contains(remedies, problem.remedy) {
			remedies = append(remedies, problem.remedy)
		}
	}
	return remedies
}
