package stage

import (
	"cmp"
	"fmt"
	"os"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/arrowmeta"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/records"
)

// Input is a file that a user has handed over: an upload, or an object that is used where it is.
type Input struct {
	Name string
	File *File
	// Constants are the keys in the file's path, outermost first.
	Constants []*api.Constant
	Options   rows.Options
	// PatchKey, if set, names the columns by which the rows are to be merged into stored ones.
	PatchKey []string
	// IsQueryResult is set for the rows of a user's SQL, to which a geometry is a BLOB.
	IsQueryResult bool

	// wasArrow is set if File is the Parquet that the user's Arrow has become.
	wasArrow bool
}

// Object returns the object of a file that is used where it is, and so is read no further than it
// must be. It is nil for an upload.
func (in Input) Object() *records.ObjectUse { return in.File.fragments[0].object }

func (in Input) isUpload() bool { return in.Object() == nil }

// uploadPath is where an upload lies on the local disk.
func (in Input) uploadPath() string { return in.File.fragments[0].path }

// IsEmpty reports whether an input has no bytes, or is text with nothing in it.
func (in Input) IsEmpty() (bool, error) {
	if in.File.Size == 0 {
		return true, nil
	}
	if !in.isUpload() {
		return false, nil
	}

	empty, err := rows.IsEmpty(in.uploadPath())
	if err != nil {
		return false, in.blame(err)
	}
	return empty, nil
}

// IsText reports whether an input is CSV or JSON, whose types are inferred rather than declared.
func (in Input) IsText() bool { return in.format() == textInput }

func (in Input) isArrow() bool { return in.format() == arrowInput }

type inputFormat int

const (
	textInput inputFormat = iota
	parquetInput
	arrowInput
)

// format goes by an input's first and last bytes, and then by what its name or the options promise.
func (in Input) format() inputFormat {
	if !in.isUpload() {
		return parquetInput
	}

	file, err := os.Open(in.uploadPath())
	if err != nil {
		return parquetInput // reading its footer will report that
	}
	defer file.Close()
	var head [arrowmeta.HeadSize]byte
	var tail [4]byte
	_, _ = file.ReadAt(head[:], 0) // a short file has no magic
	_, _ = file.ReadAt(tail[:], in.File.Size-4)

	promised := cmp.Or(in.Options.Format, rows.FormatOf(in.Name))
	// A text may begin as Parquet does by chance, so against a promise it takes both ends.
	looksLikeParquet := footer.HasMagic(head[:4]) && (promised == "" || [4]byte(head[:4]) == tail)
	switch {
	case arrowmeta.HasMagic(head[:]):
		return arrowInput
	case looksLikeParquet || promised == "parquet":
		return parquetInput
	case promised == "arrow":
		return arrowInput
	}
	return textInput
}

// blame names the input in an error.
func (in Input) blame(err error) error { return fmt.Errorf("%s: %w", in.Name, err) }
