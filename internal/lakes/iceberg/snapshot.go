package iceberg

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

type snapshot struct {
	ID           snapshotID `json:"snapshot-id"`
	ParentID     snapshotID `json:"parent-snapshot-id"`
	Millis       int64      `json:"timestamp-ms"`
	SchemaID     *int64     `json:"schema-id"`
	ManifestList string     `json:"manifest-list"`
	// Manifests are what the oldest tables have in place of a list.
	Manifests []string `json:"manifests"`
	KeyID     string   `json:"key-id"`
	Summary   summary  `json:"summary"`
}

type summary struct {
	Operation       lenientText `json:"operation"`
	AddedFiles      lenientText `json:"added-data-files"`
	DeletedFiles    lenientText `json:"deleted-data-files"`
	TotalFiles      lenientText `json:"total-data-files"`
	AddedRows       lenientText `json:"added-records"`
	DeletedRows     lenientText `json:"deleted-records"`
	AddedPositions  lenientText `json:"added-position-deletes"`
	FormerPositions lenientText `json:"removed-position-deletes"`
}

type logEntry struct {
	SnapshotID snapshotID `json:"snapshot-id"`
	Millis     int64      `json:"timestamp-ms"`
}

type ref struct {
	SnapshotID snapshotID `json:"snapshot-id"`
}

// snapshotID is a number as it is written, or empty for none. Some writers use all 64 bits of it, with no sign.
type snapshotID string

var wholeNumber = regexp.MustCompile(`^-?\d{1,20}$`)

// UnmarshalJSON takes null and -1 for none.
func (id *snapshotID) UnmarshalJSON(data []byte) error {
	if string(data) == "null" || string(data) == "-1" {
		return nil
	}
	if !wholeNumber.Match(data) {
		return errors.New("a snapshot's id is not a whole number")
	}
	*id = snapshotID(data)
	return nil
}

func (m *metadata) indexSnapshots() error {
	m.snapshots = make(map[snapshotID]*snapshot, len(m.Snapshots))
	for _, s := range m.Snapshots {
		if s == nil || s.ID == "" || m.snapshots[s.ID] != nil {
			return errors.New("one of its snapshots has no id of its own")
		}
		if !isTime(s.Millis) {
			return fmt.Errorf("the time of snapshot %s is out of range", s.ID)
		}
		m.snapshots[s.ID] = s
	}
	if slices.ContainsFunc(m.SnapshotLog, func(entry logEntry) bool { return !isTime(entry.Millis) }) {
		return errors.New("a time in its snapshot-log is out of range")
	}
	return m.findCurrent()
}

const mainBranch = "main"

func (m *metadata) findCurrent() error {
	id := m.CurrentSnapshotID
	main, hasMain := m.Refs[mainBranch]
	switch {
	case hasMain && id == "":
		id = main.SnapshotID
	case hasMain && id != main.SnapshotID:
		return fmt.Errorf("its current snapshot is %s, but its main branch is at %s", id, main.SnapshotID)
	}

	m.current = m.snapshots[id]
	if m.current == nil && id != "" {
		return fmt.Errorf("it lacks its current snapshot, %s", id)
	}
	return nil
}
