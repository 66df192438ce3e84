package importer

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Mirror is Run, in place, for one table of a source, into a root that only mirrors that table.
func Mirror(ctx context.Context, writer Writer, source lakes.Source, table int64) error {
	p := policy{
		inPlace:        true,
		isMirror:       true,
		recordsChanges: true,
		missingAdvice:  "the lake's own clean-up may have deleted it, and this version cannot be read without it",
		resizedAdvice:  "it may have been overwritten, or copied only in part",
	}
	im, err := newImporter(writer, &api.ImportRequest{}, source, p)
	if err != nil {
		return err
	}
	im.outline = outlineOfOne(im.outline, table)

	_, err = im.run(ctx)
	return err
}

// MirroredID is the id that a source's table has in a root.
func MirroredID(table int64) uint64 { return rootID(table) }

// outlineOfOne leaves out all but one table and its schemas, so that a fault elsewhere in the lake does not fail it.
func outlineOfOne(whole *lakes.Outline, id int64) *lakes.Outline {
	one := *whole
	one.Views = nil
	one.Schemas = nil
	one.Tables = map[int64]*lakes.Table{}
	table := whole.Tables[id]
	if table == nil {
		return &one
	}

	one.Tables[id] = table
	for _, s := range whole.Schemas {
		holdsIt := slices.ContainsFunc(table.Names, func(n lakes.TableName) bool { return n.Name.Schema == s.Name })
		if holdsIt {
			one.Schemas = append(one.Schemas, s)
		}
	}
	return &one
}

// identify names some files by what they were made from, and with which columns. So every mirror gives them the same
// names, and a listing from one machine can be read on another. The time is that of the source's file.
//
// The bytes that rlfs wrote count too. Should they come out otherwise, as from another release, so does the name.
func (im *importer) identify(signature string, p *lakes.Piece, files []*stage.File, definition *schema.Definition) ([]catalog.Identity, error) {
	var micros int64
	if p.File != nil {
		micros = im.files.modified(p.File).Unix() * 1e6 // a store's listing and its reads agree only to the second
	}

	identities := make([]catalog.Identity, len(files))
	for i, file := range files {
		written, err := file.LocalDigest()
		if err != nil {
			return nil, err
		}
		recipe := fmt.Sprintf("%q %x %d %d %d %x", signature, im.digestOf(definition), i, file.Rows, file.Size, written)
		identities[i] = catalog.Identity{Nonce: xxhash.Sum64String(recipe), Micros: micros}
	}
	return identities, nil
}

// digestOf is a hash of what a definition gives to the bytes of files.
func (im *importer) digestOf(definition *schema.Definition) uint64 {
	digest, isKnown := im.digests[definition]
	if isKnown {
		return digest
	}

	hash := xxhash.New()
	for path := range schema.All(definition.Columns) {
		c := path.Column()
		fmt.Fprintf(hash, "%d %d %q %d %d %d %q\n", len(path), c.Id, c.Name, c.Kind, c.Precision, c.Scale, c.GetInitialDefault())
	}
	im.digests[definition] = hash.Sum64()
	return hash.Sum64()
}
