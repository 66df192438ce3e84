package scratch

import (
	"os"
	"path/filepath"
	"regexp"
)

// Hide takes the paths of the folder's files out of an error's message. They are gone by the time that
// anyone reads it, so it names the folder that holds all temporary files, which is the one that can fill.
func (d *Dir) Hide(err error) error {
	if err == nil {
		return nil
	}

	paths := regexp.MustCompile(`["']?` + regexp.QuoteMeta(d.Path) + `[\w/.=-]*["']?`)
	message := paths.ReplaceAllLiteralString(err.Error(), "(a temporary copy under "+filepath.Clean(os.TempDir())+")")
	if message == err.Error() {
		return err
	}
	return reworded{cause: err, message: message}
}

// reworded is an error with another message.
type reworded struct {
	cause   error
	message string
}

func (e reworded) Error() string { return e.message }

func (e reworded) Unwrap() error { return e.cause }
