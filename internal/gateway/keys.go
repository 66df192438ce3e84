package gateway

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Keys has the secret of each access key.
type Keys map[string]string

// keyLine allows no mark in an access key that would mean something in a signature's header.
var keyLine = regexp.MustCompile(`^([\w.@-]+)(?:\s*[:,=]\s*|\s+)([!-~]+)$`)

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// ReadKeys reads a file that has an access key and its secret on each line. Its errors quote no line, which may be a secret.
func ReadKeys(path string) (Keys, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Usage.Errorf("‹keys_file›: %w", err)
	}

	const byteOrderMark = "\uFEFF"
	keys := Keys{}
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(content), byteOrderMark), -1) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if err := keys.add(line); err != nil {
			return nil, fault.Usage.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}

	if len(keys) == 0 {
		return nil, fault.Usage.Errorf("%s has no keys; %s", path, keysAdvice)
	}
	return keys, nil
}

const keysAdvice = `each line is an access key, a space and its secret, in UTF-8, as from: echo "reader $(openssl rand -hex 20)"`

func (k Keys) add(line string) error {
	const shortestSecret = 8
	match := keyLine.FindStringSubmatch(line)
	switch {
	case match == nil:
		return errors.New(keysAdvice)
	case strings.HasPrefix(strings.ToLower(match[1]), "aws_"): // which would make the name of a setting an access key
		return errors.New("this is a file of AWS's settings; " + keysAdvice)
	case k[match[1]] != "":
		return errors.New("an earlier line has that access key too")
	case len(match[2]) < shortestSecret:
		return errors.New("a secret needs at least 8 characters; " + keysAdvice)
	}

	k[match[1]] = match[2]
	return nil
}
