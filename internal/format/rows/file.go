package rows

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"path"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// File is a CSV or JSON file.
type File interface {
	// Columns are the file's, each with a type that holds its values, or schema.Null if it has none.
	// Columns that the table has already are not typed.
	Columns() ([]*schema.Column, error)
	// Convert writes every row through an encoder, and stops at the first that does not fit.
	Convert(encoder *Encoder, out io.Writer) error
	// Notices are what the user should know of how the file was read.
	Notices() []Notice
}

var extensions = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
	".parquet": "parquet", ".parq": "parquet", ".pq": "parquet",
}

// FormatOf is the format that a file's name promises, or "".
func FormatOf(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst")
	return extensions[path.Ext(name)]
}

// Open reads enough of the file at a path, which the user calls name, to know how it is written.
// The columns are those of the table that it is for, if that exists.
func Open(path, name string, options Options, columns []*schema.Column) (File, error) {
	told := &notices{}
	file, err := openText(path, options.Encoding, told)
	if err != nil {
		return nil, err
	}

	format := cmp.Or(options.Format, FormatOf(name))
	if format == "" {
		format, err = sniffFormat(file)
		if err != nil {
			return nil, err
		}
	}

	if format == "json" || format == "jsonl" {
		if flag := options.csvOnlyFlag(); flag != "" {
			told.add("it is JSON, on which %s has no effect", flag)
		}
		return jsonFile{file, options, columns, told}, nil
	}
	return csvSource{file: file, options: options, columns: columns, namedTSV: format == "tsv", told: *told}.open()
}

// sniffFormat takes a text for JSON if it starts with an object, or with an array of them.
func sniffFormat(file textFile) (string, error) {
	format := "csv"
	err := file.read(func(text *bufio.Reader) error {
		head, _ := text.Peek(headSize)
		head = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(head), []byte("[")))
		if bytes.HasPrefix(head, []byte("{")) {
			format = "json"
		}
		return nil
	})
	return format, err
}
