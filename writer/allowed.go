package writer

import (
	"bytes"
	"context"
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

// allowed returns the prefixes outside a lake's root that this user has adopted files from on this machine.
func allowed(lake []byte) (prefixes []string) {
	path, _ := allowedFile(lake)
	content, _ := os.ReadFile(path) // without it, --allow-data is needed
	for decoder := json.NewDecoder(bytes.NewReader(content)); ; {
		var prefix string
		if decoder.Decode(&prefix) != nil {
			return prefixes
		}
		prefixes = append(prefixes, prefix)
	}
}

func recallAllowed(ctx context.Context, places *store.Places, lake []byte) error {
	return places.AllowAll(ctx, allowed(lake))
}

func rememberAllowed(logger *slog.Logger) func([]byte, store.Location) {
	return func(lake []byte, prefix store.Location) {
		if slices.Contains(allowed(lake), prefix.URL()) {
			return
		}
		if err := appendAllowed(lake, prefix); err != nil {
			logger.Warn("later changes to these files will need ‹allow_data›", "prefix", prefix.String(), "error", err)
		}
	}
}

func appendAllowed(lake []byte, prefix store.Location) error {
	path, err := allowedFile(lake)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(prefix.URL()), file.Close())
}
