package rows

import (
	"bufio"
	"bytes"
	"errors"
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
	// Reopen returns what Open would for other columns, such as those of a table that has just been made
	// from this file. It reads only a sample, unless the columns ask something that was not noted before.
	Reopen(columns []*schema.Column) (File, error)
}

var extensions = map[string]string{
	".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
	".parquet": "parquet", ".parq": "parquet", ".pq": "parquet",
	".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow", ".ipc": "arrow",
}

// FormatOf is the format that a file's name promises, or "".
func FormatOf(name string) string {
	name = strings.ToLower(name)
	name = strings.TrimSuffix(name, ".gz")
	name = strings.TrimSuffix(name, ".zst")
	return extensions[path.Ext(name)]
}

// Open reads the file at a path, which the user calls name, to learn how it is written.
// The columns are those of the table that it is for, if that exists.
func Open(path, name string, options Options, columns []*schema.Column) (File, error) {
	return open(onDisk(path), name, options, columns)
}

func open(content opener, name string, options Options, columns []*schema.Column) (File, error) {
	text, err := openText(content, options.Encoding)
	if err != nil {
		return nil, err
	}

	file, err := openChecked(text, name, options, columns)
	if errors.Is(err, errOtherEncoding) {
		return openChecked(text.asWindows1252(), name, options, columns)
	}
	return file, err
}

// openChecked puts what is wrong with the text before what is wrong with its rows, which that may explain.
func openChecked(text *textFile, name string, options Options, columns []*schema.Column) (File, error) {
	file, formatErr := openFormat(text, name, options, columns)

	err := text.check()
	if err != nil {
		return nil, err
	}
	return file, formatErr
}

func openFormat(text *textFile, name string, options Options, columns []*schema.Column) (File, error) {
	format, err := findFormat(text, name, options)
	if err != nil {
		return nil, err
	}

	if format == "json" || format == "jsonl" {
		return openJSON(text, options, columns), nil
	}
	source := &csvSource{file: text, options: options, columns: columns, namedTSV: format == "tsv"}
	return source.open()
}

// findFormat goes by the options and the name. Without them, a text is JSON if it starts with an object, or an array of them.
func findFormat(file *textFile, name string, options Options) (string, error) {
	if options.Format != "" {
		return options.Format, nil
	}
	if promised := FormatOf(name); promised != "" {
		return promised, nil
	}

	format := "csv"
	err := file.read(func(text *bufio.Reader) error {
		head, _ := text.Peek(headSize) // a short file has a short head
		head = bytes.TrimPrefix(bytes.TrimSpace(head), []byte("["))
		if bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
			format = "json"
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return format, nil
}

// IsEmpty reports whether the file at a path has nothing but white space in it, compressed or not.
func IsEmpty(path string) (bool, error) {
	var empty bool
	file := &textFile{content: onDisk(path)}
	err := file.read(func(text *bufio.Reader) error {
		head, err := text.Peek(headSize)
		empty = len(head) < headSize && len(bytes.TrimSpace(head)) == 0
		return ignoreEOF(err)
	})
	if err != nil {
		return false, err
	}
	return empty, nil
}
