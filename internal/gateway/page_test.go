package gateway

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

var link = regexp.MustCompile(`<td><a href="([^"]*)"|<a href="([^"]*)" rel="next"`)

// browse follows every link and redirect from a path, and returns the bodies of the files that it comes to.
func (s server) browse(path string) (files []string) {
	got := s.get(path)
	follow := func(href string) {
		next := assert.Must(assert.Must(url.Parse(path)).Parse(html.UnescapeString(href)))
		files = append(files, s.browse(next.String())...)
	}

	switch {
	case got.status == http.StatusFound:
		follow(got.header.Get("Location"))
	case strings.HasPrefix(got.header.Get("Content-Type"), "text/html"):
		for _, match := range link.FindAllStringSubmatch(got.body, -1) {
			follow(match[1] + match[2])
		}
	default:
		files = append(files, got.body)
	}
	slices.Sort(files)
	return files
}

func TestLinksLeadToEveryFileOnce(t *testing.T) {
	keys := append([]string{`"><script>/x?#'`, "javascript:alert(1)"}, oddKeys...)
	for i := range mostKeys + 1 {
		keys = append(keys, fmt.Sprint("many/", i))
	}
	slices.Sort(keys)
	s := serveOpenly(t, treeOf(keys))

	assert.Equal(t, "from the top", fmt.Sprint(s.browse("/")), fmt.Sprint(keys))
	assert.Equal(t, "from a folder without its slash", fmt.Sprint(s.browse("/lake/a%20b")), "[a b/c+d a b/e&<f>]")
	assert.Equal(t, "a folder that is not there", s.get("/lake/none/", "Accept", "text/html").String(), "Not Found: no such name\n")
}

func TestUsersTextStaysTextOnAPage(t *testing.T) {
	const script = "<script>alert(1)</script>"
	table := vfstest.Dir(vfstest.Nodes{"about.txt": vfstest.Text(script), "<script>.html": vfstest.Text(script)})
	s := serveOpenly(t, vfstest.New(vfstest.Nodes{"<script>": table}))

	page := s.get("/lake/%3Cscript%3E/")
	if strings.Contains(page.body, "<script") || !strings.Contains(page.body, "<pre>&lt;script&gt;alert(1)") {
		t.Errorf("the page is:\n%s", page.body)
	}
	file := s.get("/lake/%3Cscript%3E/%3Cscript%3E.html?response-content-type=text/html")
	assert.Equal(t, "a file's type", file.header.Get("Content-Type")+" "+file.header.Get("X-Content-Type-Options"), plainText+" nosniff")
}
