package fault

import (
	"io"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestRewordingChangesOnlyTheMessage(t *testing.T) {
	replacer := strings.NewReplacer("‹key›", "--key")
	original := Invalid.Errorf("pass ‹key›: %w", io.EOF)

	err := Reword(replacer, original)
	assert.FailsAs(t, err, io.EOF, "pass --key: EOF")
	assert.Equal(t, "its kind", KindOf(err), Invalid)

	assert.Equal(t, "with no replacer", Reword(nil, original), original)
	assert.NoError(t, Reword(replacer, nil))
}
