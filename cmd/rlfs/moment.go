package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

// moment is a flag or an argument that names a snapshot: by its number, as head, by a tag or by an instant.
// It is empty until it is set.
type moment string

const momentForms = "a number, head, a tag or an instant"

func (m *moment) Type() string   { return "SNAPSHOT" }
func (m *moment) String() string { return string(*m) }

func (m *moment) Set(text string) error {
	*m = moment(text)
	number, isNumber := m.number()
	if text == "" || number < 0 {
		return errors.New("give " + momentForms + "; rlfs log lists the snapshots")
	}
	if isNumber { // 007 is 7
		*m = moment(strconv.FormatInt(number, 10))
	}
	return nil
}

func (m *moment) number() (int64, bool) {
	number, err := strconv.ParseInt(string(*m), 10, 64)
	if err != nil {
		return 0, false
	}
	return number, true
}

func parseMoment(text string) (moment, error) {
	var m moment
	if err := m.Set(text); err != nil {
		return "", fault.Usage.Errorf("%q is no snapshot; %w", text, err)
	}
	return m, nil
}

// resolveIn asks the writer, since a command that sends it work may have no way to the store.
func (m *moment) resolveIn(ctx context.Context, session *writer.Session, branch string) (int64, error) {
	if number, isNumber := m.number(); isNumber {
		return number, nil
	}
	return session.ResolveOn(ctx, branch, string(*m))
}
