package rows

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// countedText is a file in memory that counts how often it is read to its end.
type countedText struct {
	text   string
	passes int
}

func (c *countedText) open() (io.ReadCloser, error) {
	return io.NopCloser(io.MultiReader(strings.NewReader(c.text), passCounter{file: c})), nil
}

// passCounter is the empty reader that follows the text.
type passCounter struct{ file *countedText }

func (p passCounter) Read([]byte) (int, error) {
	p.file.passes++
	return 0, io.EOF
}

func TestHowOftenAFileIsRead(t *testing.T) {
	// Each text is longer than the buffers, so that a sample never comes to its end.
	long := func(row string) string { return strings.Repeat(row, 3*readBuffer/len(row)) }
	plain := "id,day,price,note\n" + long("1,25/12/2026,1.5,\"a, b\"\n")

	for _, c := range []struct {
		about, text string
		// columns are those of the table that exists. Without them one is made, as the file suggests.
		columns string
		passes  int
	}{
		{about: "a CSV for a table", text: plain, columns: "id INT, day DATE, price DOUBLE, note TEXT", passes: 2},
		{about: "a CSV for a new table", text: plain, passes: 2},
		{about: "with a title, and a column of NULLs", text: "Report\n\na;b;c\n" + long("1,5;x;\n"), passes: 2},
		{about: "with line endings in quotes", text: "a,b\n" + long("1,\"x\ny\"\n"), passes: 2},
		{about: "only the whole file shows that it is not UTF-8", text: "a,b\n" + long("1,caf\xe9\n"), passes: 3},
		{about: "or that its backslashes could be escapes", text: "a,b\n" + long(`1,"x\\y"`+"\n"), passes: 3},
		{about: "JSON for a table", text: long(`{"a": 1}` + "\n"), columns: "a INT", passes: 2},
		{about: "JSON for a new table", text: long(`{"a": 1}` + "\n"), passes: 3},
	} {
		t.Run(c.about, func(t *testing.T) {
			input := &countedText{text: c.text}
			_, err := load(input.open, "", Options{}, tableOf(t, c.columns))
			assert.NoError(t, err)

			if input.passes != c.passes {
				t.Errorf("it was read %d times, want %d", input.passes, c.passes)
			}
		})
	}
}

// outcome is all that can be seen of loading a file into a table.
func outcome(file File, err error, table *schema.Definition) string {
	if err != nil {
		return "not opened: " + err.Error()
	}

	var out bytes.Buffer
	err = file.Convert(NewEncoder(table, Options{}), &out)
	return fmt.Sprintln(out.String(), file.Notices(), err)
}

func TestReopenGivesWhatOpenWould(t *testing.T) {
	words := strings.Repeat("NA,1\n", 150) // so many that a new column is no longer watched for numbers or dates
	texts := []string{
		"a,b\n01234,1\n",
		"a;b\n1.234;1,5\n",
		"a,b\n\"1,5\",1.234\n",
		"a,b\n03/04/2026,25/12/2026\n",
		"a,b\n" + words + "01234,2\n",
		"a,b\n" + words + "25/12/2026,03/04/2026\n",
		"a,b\n" + words + "\"1,234\",2\n",
		"x,y\na,b\n1,2\n",
		"a,b\n1,\"x \\\"y\\\"\"\n,\n",
	}
	tables := []string{"a TEXT, b TEXT", "a INT, b DOUBLE", "a DOUBLE, b TEXT", "a DATE, b DATE", "a TEXT, b DATE", "A INT NOT NULL"}

	for _, text := range texts {
		input := inMemory(text)
		for _, before := range append([]string{"other INT"}, tables...) {
			first, err := open(input, "", Options{}, tableOf(t, before).Columns)
			if err != nil {
				continue
			}

			for _, after := range tables {
				table := tableOf(t, after)
				fresh, err := open(input, "", Options{}, table.Columns)
				want := outcome(fresh, err, table)
				reopened, err := first.Reopen(table.Columns)
				if got := outcome(reopened, err, table); got != want {
					t.Errorf("%.40q, opened for (%s) and then for (%s):\n got %s\nwant %s", text, before, after, got, want)
				}
			}
		}
	}
}
