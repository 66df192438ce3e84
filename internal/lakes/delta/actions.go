package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// action is one line of a commit, or one row of a checkpoint. Readers must ignore the kinds that they do not know.
type action struct {
	Add                *fileAction         `json:"add"`
	Remove             *fileAction         `json:"remove"`
	Protocol           *protocol           `json:"protocol"`
	Metadata           *metadata           `json:"metaData"`
	CommitInfo         json.RawMessage     `json:"commitInfo"`
	Sidecar            *sidecar            `json:"sidecar"`
	CheckpointMetadata *checkpointMetadata `json:"checkpointMetadata"`
}

// fileAction adds or removes a data file, less the rows of its deletion vector.
type fileAction struct {
	Path string `json:"path"`
	// PartitionValues are by the physical names of columns. An empty text is NULL.
	PartitionValues map[string]string `json:"partitionValues"`
	Size            int64             `json:"size"`
	Modified        int64             `json:"modificationTime"`
	DataChange      *bool             `json:"dataChange"`
	Vector          *vector           `json:"deletionVector"`

	isRemove bool
	// identity is equal for all spellings of Path.
	identity string
}

type metadata struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Format      struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`

	// origin is the file that has it, for messages.
	origin store.Location
}

type sidecar struct {
	Path string `json:"path"`
}

type checkpointMetadata struct {
	Version int64 `json:"version"`
}

// actions are those of one file of the log.
type actions struct {
	origin store.Location
	// files are in the order of the file.
	files          []*fileAction
	added, removed int

	protocol           *protocol
	metadata           *metadata
	commitInfo         json.RawMessage
	sidecars           []sidecar
	checkpointMetadata *checkpointMetadata
}

// parseActions reads a commit, or a checkpoint in JSON.
func parseActions(r io.Reader, origin store.Location, access lakes.Access) (*actions, error) {
	all := &actions{origin: origin}
	decoder := json.NewDecoder(r)
	for count := 0; ; count++ {
		var next action
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) && count > 0 {
			return all, nil
		}
		if errors.Is(err, io.EOF) {
			return nil, damaged(origin, errors.New("it is empty"))
		}
		if err != nil {
			return nil, damaged(origin, fmt.Errorf("action %d: %w", count+1, err))
		}

		if err := all.add(next); err != nil {
			return nil, damaged(origin, fmt.Errorf("action %d: %w", count+1, err))
		}
		if err := access.CheckFileCount(max(all.added, all.removed, len(all.sidecars))); err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
	}
}

func (a *actions) add(next action) error {
	if next.Protocol != nil {
		a.protocol = next.Protocol
	}
	if next.Metadata != nil {
		next.Metadata.origin = a.origin
		a.metadata = next.Metadata
	}
	if a.commitInfo == nil {
		a.commitInfo = next.CommitInfo
	}
	if next.Sidecar != nil {
		a.sidecars = append(a.sidecars, *next.Sidecar)
	}
	if next.CheckpointMetadata != nil {
		a.checkpointMetadata = next.CheckpointMetadata
	}

	if next.Remove != nil {
		next.Remove.isRemove = true
		next.Remove.PartitionValues = nil
		a.removed++
		if err := a.addFile(next.Remove); err != nil {
			return err
		}
	}
	if next.Add != nil {
		a.added++
		return a.addFile(next.Add)
	}
	return nil
}

func (a *actions) addFile(file *fileAction) (err error) {
	if file.Size < 0 && !file.isRemove {
		return fmt.Errorf("the size of %q is negative", file.Path)
	}
	file.identity, err = identityOf(file.Path)
	if err != nil {
		return err
	}

	a.files = append(a.files, file)
	return nil
}

// checkAddsOnce refuses adds of one data file with two deletion vectors, since nothing says which of them holds.
func checkAddsOnce(files []*fileAction) error {
	seen := make(map[string]vectorID, len(files))
	for _, file := range files {
		if file.isRemove {
			continue
		}
		if other, isSeen := seen[file.identity]; isSeen && other != file.Vector.id() {
			return fmt.Errorf("it adds %q twice, with different deletion vectors", file.Path)
		}
		seen[file.identity] = file.Vector.id()
	}
	return nil
}
