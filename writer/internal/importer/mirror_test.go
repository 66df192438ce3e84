package importer

import (
	"context"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// partitionedLater is a source whose table is partitioned by k from version 1 on.
type partitionedLater struct{ *scripted }

func (s partitionedLater) Define(table, version int64, notice lakes.Notice) (*schema.Definition, error) {
	definition, err := s.scripted.Define(table, version, notice)
	if err != nil || version == 0 {
		return definition, err
	}
	definition.PartitionBy, err = ddl.ParsePartitions(definition.Columns, "k")
	return definition, err
}

// mirroredNonces returns what names the newest files of table 0, in a new mirror that begins at a version.
func mirroredNonces(s *scripted, source lakes.Source, first int64) (nonces []uint64) {
	outline := source.Outline()
	outline.Versions = outline.Versions.From(first)
	r := newRoot(s.t, s.duck)
	job := r.shop.NewJob()
	defer job.Close()
	ctx := s.t.Context()
	assert.NoError(s.t, Mirror(ctx, r.writer(job), narrowed{Source: source, outline: outline}, 0))

	current := r.current()
	state := assert.Must(current.Table(ctx, MirroredID(0), s.newest))
	for _, entry := range assert.Must(current.Files(ctx, state)) {
		nonces = append(nonces, assert.Must(current.File(ctx, state.ID, entry.Number)).Nonce)
	}
	slices.Sort(nonces)
	return nonces
}

func TestAMirrorDividesInlinedRowsByThePresentKeys(t *testing.T) {
	s := newScripted(t, 1)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered("id INT, k INT"))
	s.define(0, 1, numbered("id INT, k INT"))
	query := func(context.Context, *schema.Definition) ([]string, string, error) {
		return []string{"range", "range % 2"}, "range(4)", nil
	}
	s.pieces = []*lakes.Piece{{Life: from(0), Signature: "rows", Inlined: &lakes.Inlined{Query: query}}}

	fromTheHead := mirroredNonces(s, partitionedLater{s}, 1)
	assert.Equal(t, "the files", len(fromTheHead), 2)
	assert.Equal(t, "in a mirror that began before", mirroredNonces(s, partitionedLater{s}, 0), fromTheHead)
}
