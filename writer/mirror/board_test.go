package mirror

import (
	"errors"
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func TestANewFailureIsShownHoweverManyCameBefore(t *testing.T) {
	b := newBoard(nil)
	for version := range mostFailures {
		b.settle(fmt.Sprint("main.t at version ", version), errors.New("vacuumed"))
	}
	b.settle("main.t", errors.New("damaged"))

	failed := b.status().Failed
	assert.Equal(t, "the newest", failed["main.t"], "damaged")
	assert.Equal(t, "failures", len(failed), mostFailures)
}
