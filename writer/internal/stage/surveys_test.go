package stage

import (
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

// Only a survey remarks on leading zeros. So if they are put in a file after it has been described, a notice
// shows that it was surveyed again.
func TestADescribedTextIsNotSurveyedAgain(t *testing.T) {
	text := "id\n" + strings.Repeat("100\n", 100)
	for _, c := range []struct {
		name string
		// others is how many columns the job's other surveys have.
		others int
		notice string
	}{
		{name: "there is just room for its survey", others: maxSurveyedColumns - 1},
		{name: "there is none", others: maxSurveyedColumns, notice: "007 loses its leading zeros"},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			x.job.surveys.columns = c.others
			in := x.upload("a.csv", text+"700\n")
			_, err := x.job.Describe(t.Context(), in, nil)
			rig.Check(t, err)

			rig.Check(t, os.WriteFile(in.uploadPath(), []byte(text+"007\n"), 0o600))
			if file := x.only(x.ingest(in, x.table("id BIGINT"))); file.Rows != 101 {
				t.Errorf("got %d rows", file.Rows)
			}
			x.wantNotice(c.notice)
			if x.job.surveys.columns != c.others {
				t.Error("its survey still takes room")
			}
		})
	}
}
