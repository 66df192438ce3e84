package folder

import (
	"context"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// source is one listing with its footers read, as a lakes.Source.
type source struct {
	outline *lakes.Outline
	files   []readFile

	// Unless it has a problem, it has a definition.
	problem    error
	definition *schema.Definition
	strays     []readFile
}

func newSource(outline *lakes.Outline, files []readFile) *source {
	s := &source{outline: outline, files: files}
	s.definition, s.strays, s.problem = define(files)
	return s
}

func (s *source) Outline() *lakes.Outline { return s.outline }

func (s *source) Define(_, _ int64, notice lakes.Notice) (*schema.Definition, error) {
	if s.problem != nil {
		return nil, s.problem
	}
	if s.strays != nil {
		notice("%s shares no column with %s, and both are shown as one table all the same; if they are two, give each as a source of its own",
			s.strays[1].location, s.strays[0].location)
	}
	return proto.CloneOf(s.definition), nil
}

func (s *source) Pieces(_ context.Context, tables []int64, versions lakes.Versions, _ lakes.Files) (pieces []*lakes.Piece, _ error) {
	life := lakes.Life{Begin: s.outline.Versions.Newest(), End: lakes.Open}
	if !slices.Contains(tables, lakes.OnlyTable) || !versions.See(life) {
		return nil, nil
	}

	comments := s.commentsDigest()
	for _, f := range s.files {
		signature := f.signature()
		if f.shape.hasComments {
			signature += " " + comments
		}
		file := &lakes.File{Location: f.location, Size: f.size, Rows: f.rows, Seen: f.seen, Interpret: f.file.interpret}
		pieces = append(pieces, &lakes.Piece{Life: life, Table: lakes.OnlyTable, Signature: signature, File: file})
	}
	return pieces, nil
}

// commentsDigest stands for the units of the table's durations. A new file can make one finer, and the old files' counts then change.
func (s *source) commentsDigest() string {
	digest := xxhash.New()
	for path := range schema.All(s.definition.GetColumns()) {
		if path.Column().Comment != "" {
			fmt.Fprintln(digest, path, path.Column().Comment)
		}
	}
	return fmt.Sprintf("%x", digest.Sum64())
}

func (s *source) Close(context.Context) {}

// interpret gives the file the keys in its path, for the columns that it does not hold itself.
func (f file) interpret(parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
	reading := lakes.Reading{Constants: map[int64]*string{}, AsAppended: true}
	for _, key := range f.constants {
		at := schema.Index(definition.Columns, key.Column)
		if at < 0 || key.Value == nil || schema.Index(parsed.Columns, key.Column) >= 0 {
			continue
		}

		column := definition.Columns[at]
		text, err := keyText(column, *key.Value)
		if err != nil {
			return lakes.Reading{}, fault.Invalid.Errorf("its path has %s=%s, but %w; rename the folder", key.Column, names.Abbreviate(*key.Value), err)
		}
		reading.Constants[column.Id] = text
	}
	return reading, nil
}

// keyText returns a key's value as scalar.ParseValue reads it, or nil for NULL.
func keyText(column *schema.Column, spelt string) (*string, error) {
	if schema.IsNested(column) {
		return nil, fmt.Errorf("a path cannot give a value of type %s", schema.TypeSQL(column))
	}
	value, err := rows.KeyValue(column, spelt, rows.Options{})
	if err != nil || value == nil {
		return nil, err
	}
	return new(scalar.Format(column, value)), nil
}
