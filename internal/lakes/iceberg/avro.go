package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// Manifests are decoded with an Avro library alone. iceberg-go stands on the same one, but it links a mocking
// library into the program, and refuses manifests over keys in their headers that reading does not need.

// avroField is a field that is wanted of a record. Its id counts, and its name only if the file has no ids.
type avroField struct {
	id         int64
	name       string
	isRequired bool
	// fields, if set, are those that are wanted of the record that it holds.
	fields []avroField
}

// avroFile reads some fields of the records in an Avro file, and skips the rest.
type avroFile struct {
	*ocf.Reader
	// root is the schema of what is read, with the names that were asked for.
	root avro.SchemaNode
}

func openAvro(data []byte, wanted []avroField, memory int64) (*avroFile, error) {
	f := &avroFile{}
	anyName := avro.WithLaxNames(nil) // partition fields are named after columns
	project := func(header *ocf.Reader) (projected *avro.Schema, err error) {
		f.root, err = selectFields(*header.Schema().Root(), wanted)
		if err != nil {
			return nil, err
		}
		return f.root.Schema(anyName)
	}

	reader, err := ocf.NewReader(bytes.NewReader(data),
		ocf.WithSchemaOpts(anyName),
		ocf.WithReaderSchemaFunc(project),
		ocf.WithMaxBlockBytes(int64(len(data))),
		ocf.WithMaxDecompressedBlockBytes(largestFile(memory)))
	f.Reader = reader
	return f, err
}

func selectFields(record avro.SchemaNode, wanted []avroField) (avro.SchemaNode, error) {
	all := record.Fields
	record.Fields = nil
	for _, want := range wanted {
		at := findField(all, want.id, want.name)
		if at < 0 && want.isRequired {
			return record, fmt.Errorf("it lacks the field %s", want.name)
		}
		if at < 0 {
			continue
		}

		chosen := avro.SchemaField{Name: want.name, Type: all[at].Type}
		if all[at].Name != want.name {
			chosen.Aliases = []string{all[at].Name}
		}
		if want.fields != nil {
			inner, err := selectFields(chosen.Type, want.fields)
			if err != nil {
				return record, err
			}
			chosen.Type = inner
		}
		record.Fields = append(record.Fields, chosen)
	}
	return record, nil
}

// findField returns a field's position, or -1.
func findField(fields []avro.SchemaField, id int64, name string) int {
	return slices.IndexFunc(fields, func(f avro.SchemaField) bool {
		own, hasID := f.Props["field-id"].(int64)
		if hasID {
			return own == id
		}
		return f.Name == name
	})
}

// typeAt returns the type of the field at a path of names that were asked for, or nil if the file lacks it.
func (f *avroFile) typeAt(path ...string) *avro.SchemaNode {
	node := &f.root
	for _, name := range path {
		at := slices.IndexFunc(node.Fields, func(f avro.SchemaField) bool { return f.Name == name })
		if at < 0 {
			return nil
		}
		node = &node.Fields[at].Type
	}
	return node
}

// eachRecord decodes the file's records one by one.
func eachRecord[Record any](f *avroFile, visit func(*Record) error) error {
	for {
		var record Record
		err := f.Decode(&record)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(&record); err != nil {
			return err
		}
	}
}
