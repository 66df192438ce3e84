package writer

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/assert"
)

func TestWhatIsReworded(t *testing.T) {
	flags := wording{replacer: strings.NewReplacer("‹type›", "--type")}

	commit := &api.CommitResponse{Notices: []string{"pass ‹type›"}}
	flags.editResponse(commit)
	assert.Equal(t, "a notice", commit.Notices, []string{"pass --type"})

	reject := &api.Reject{Error: "pass ‹type›", Text: "‹type›"}
	flags.editResponse(&api.CaptureResponse{Rejects: []*api.Reject{reject}})
	assert.Equal(t, "a reject's error", reject.Error, "pass --type")
	assert.Equal(t, "its text, which is the user's", reject.Text, "‹type›")

	plain := &api.CommitResponse{Notices: []string{"pass ‹type›"}}
	wording{}.editResponse(plain)
	assert.Equal(t, "with no replacer", plain.Notices, []string{"pass ‹type›"})
}
