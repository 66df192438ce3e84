package writer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// A catalog is not trusted to say what its writer may read outside the root. But a user who has
// adopted a folder should not have to name it again for every delete, so this machine remembers it.

func allowedFile(lake []byte) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "rlfs", fmt.Sprintf("%x.allow-data", lake)), nil
}

// recallAllowed returns the prefixes outside a lake's root that this user has adopted files from on this
// machine. It passes over what it cannot read, since the user can always name a prefix again.
func recallAllowed(lake []byte) (prefixes []string) {
	path, err := allowedFile(lake)
	if err != nil {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}

	decoder := json.NewDecoder(bytes.NewReader(content))
	for {
		var prefix string
		if err := decoder.Decode(&prefix); err != nil {
			return prefixes
		}
		prefixes = append(prefixes, prefix)
	}
}

func rememberAllowed(logger *slog.Logger) func([]byte, store.Location) {
	return func(lake []byte, prefix store.Location) {
		if slices.Contains(recallAllowed(lake), prefix.URL()) {
			return
		}
		if err := appendAllowed(lake, prefix); err != nil {
			logger.Warn("later changes to these files will need ‹allow_data›", "prefix", prefix.String(), "error", err)
		}
	}
}

func appendAllowed(lake []byte, prefix store.Location) error {
	path, err := allowedFile(lake)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	err = json.NewEncoder(file).Encode(prefix.URL())
	return errors.Join(err, file.Close())
}
