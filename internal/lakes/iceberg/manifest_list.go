package iceberg

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// manifestRef is a manifest as a snapshot names it.
type manifestRef struct {
	path string
	// sequence is that of the entries that have none of their own.
	sequence int64
	// These may be unknown. liveFiles counts the entries that are not marked as deleted.
	specID, length, liveFiles int64
	hasDeletes                bool
}

const unknown = -1

// listRecord is a record of a manifest list.
type listRecord struct {
	Path     string `avro:"manifest_path"`
	Length   int64  `avro:"manifest_length"`
	SpecID   int64  `avro:"partition_spec_id"`
	Content  int64  `avro:"content"`
	Sequence int64  `avro:"sequence_number"`
	Added    *int64 `avro:"added_files_count"`
	Existing *int64 `avro:"existing_files_count"`
	Key      []byte `avro:"key_metadata"`
}

var listFields = []avroField{
	{id: 500, name: "manifest_path", isRequired: true},
	{id: 501, name: "manifest_length"},
	{id: 502, name: "partition_spec_id", isRequired: true},
	{id: 517, name: "content"},
	{id: 515, name: "sequence_number"},
	{id: 504, name: "added_files_count"},
	{id: 505, name: "existing_files_count"},
	{id: 519, name: "key_metadata"},
}

// manifestsOf returns a snapshot's manifests. The snapshot may be nil.
func (s *state) manifestsOf(ctx context.Context, of *snapshot) ([]manifestRef, error) {
	switch {
	case of == nil:
		return nil, nil
	case of.KeyID != "":
		return nil, encrypted(s.metadata.name)
	case of.ManifestList == "" && of.Manifests == nil:
		return nil, s.damaged(fmt.Errorf("snapshot %s has no manifest list", of.ID))
	case of.ManifestList == "":
		return inlineManifests(of.Manifests), nil
	}

	return s.caches.lists.Load(ctx, of.ManifestList, func() (refs []manifestRef, cost int64, err error) {
		err = s.parseFile(ctx, "manifest list", of.ManifestList, func(data []byte) (err error) {
			refs, err = parseManifestList(data, s.access)
			if err == nil && len(refs) == 0 && of.Summary.TotalFiles.count() > 0 {
				return errors.New("it is empty, though its snapshot has files")
			}
			return err
		})

		const perRef = 64
		for _, ref := range refs {
			cost += perRef + int64(len(ref.path))
		}
		return refs, cost, err
	})
}

func inlineManifests(paths []string) (refs []manifestRef) {
	for _, path := range paths {
		refs = append(refs, manifestRef{path: path, specID: unknown, length: unknown, liveFiles: unknown})
	}
	return refs
}

// parseFile reads a whole file that the metadata names. What parse returns is said to be the file's fault.
func (s *state) parseFile(ctx context.Context, kind, recorded string, parse func([]byte) error) error {
	objects, key, err := s.home.find(recorded)
	if err != nil {
		return err
	}
	location := objects.Location.Join(key)
	data, err := objects.ReadAll(ctx, key, largestFile(s.access.Memory))
	if err != nil {
		return readFailure(err, location)
	}

	if err := parse(data); err != nil {
		return fault.Invalid.Errorf("the Iceberg %s %s cannot be read: %s", kind, location, err.Error())
	}
	return nil
}

func parseManifestList(data []byte, access lakes.Access) (refs []manifestRef, err error) {
	file, err := openAvro(data, listFields, access.Memory)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	err = eachRecord(file, func(r *listRecord) error {
		if len(r.Key) > 0 {
			return encrypted(r.Path)
		}
		if r.SpecID < 0 || r.Sequence < 0 {
			return fmt.Errorf("it gives %s a negative partition spec or sequence number", r.Path)
		}
		if err := checkPath(r.Path); err != nil {
			return err
		}

		ref := manifestRef{path: r.Path, sequence: r.Sequence, specID: r.SpecID, length: r.Length, liveFiles: unknown, hasDeletes: r.Content != 0}
		if r.Added != nil && r.Existing != nil {
			ref.liveFiles = *r.Added + *r.Existing
		}
		refs = append(refs, ref)
		return access.CheckFileCount(len(refs))
	})
	return refs, err
}

// checkPath keeps what a file takes in memory near what the budget counts for it.
func checkPath(recorded string) error {
	const longest = 4096
	if recorded == "" || len(recorded) > longest {
		return fmt.Errorf("it has a path of %d bytes", len(recorded))
	}
	return nil
}
