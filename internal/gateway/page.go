package gateway

import (
	"bytes"
	"context"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/platform/display"
	"github.com/rlfs/rlfs/internal/vfs"
)

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("folder").Parse(pageHTML))

// pageParameter holds the token of a long folder's later pages.
const pageParameter = "page"

// wantsPage reports whether a request has no sign of coming from one of S3's clients.
func (x *exchange) wantsPage() bool {
	query, err := url.ParseQuery(x.request.URL.RawQuery)
	query.Del(pageParameter)
	if err != nil || len(query) > 0 || strings.HasPrefix(x.request.Header.Get("Authorization"), "AWS") {
		return false
	}

	for name := range x.request.Header {
		if isAmazons(name) {
			return false
		}
	}
	return true
}

func (x *exchange) isBrowser() bool {
	return strings.Contains(x.request.Header.Get("Accept"), "text/html")
}

// redirect takes a relative address, which is right behind any proxy.
func (x *exchange) redirect(to string) error {
	x.reply.header().Set("Location", to)
	x.reply.status = http.StatusFound
	return x.reply.send(plainText, []byte("This is a folder: "+to+"\n"))
}

// folderPage is what page.html shows.
type folderPage struct {
	Title string
	// Trail leads from the bucket to the folder.
	Trail, Entries []pageLink
	// About is a table's about.txt, and Next the address of the next page.
	About, Next string
}

type pageLink struct{ Name, Href, Size, Modified string }

func (x *exchange) showFolder(ctx context.Context) error {
	if !strings.HasSuffix(x.request.URL.Path, "/") {
		return x.redirect("./" + x.bucket + "/")
	}
	page, err := x.folderPage(ctx)
	if err != nil {
		return err
	}

	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, page); err != nil {
		return err
	}
	x.reply.header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
	x.reply.header().Set("Cache-Control", "no-cache")
	return x.reply.send("text/html; charset=utf-8", html.Bytes())
}

func (x *exchange) folderPage(ctx context.Context) (folderPage, error) {
	keys := &listing{prefix: x.key, delimiter: "/", most: mostKeys}
	if token := x.request.URL.Query().Get(pageParameter); token != "" {
		var err error
		keys.from, err = parseToken(token)
		if err != nil {
			return folderPage{}, err
		}
	}
	if err := keys.fill(ctx, x.tree); err != nil {
		return folderPage{}, err
	}

	about, err := x.about(ctx, keys)
	if err != nil {
		return folderPage{}, err
	}
	here := x.bucket + "/" + x.key
	page := folderPage{Title: display.Line(here), Trail: trailTo(here), Entries: linksTo(keys), About: about}
	if keys.isCut {
		page.Next = "?" + pageParameter + "=" + keys.last.token()
	}
	return page, nil
}

// about is empty for a folder that is no table's.
func (g *Gateway) about(ctx context.Context, keys *listing) (string, error) {
	at := slices.IndexFunc(keys.files, func(item vfs.Item) bool { return item.Key == keys.prefix+"about.txt" })
	if at < 0 {
		return "", nil
	}
	content, err := g.contentOf(ctx, keys.files[at].Found)
	if err != nil {
		return "", err
	}

	var text strings.Builder
	err = content.Copy(ctx, &text, vfs.Range{Length: content.Size}, step)
	return text.String(), err
}

func trailTo(folder string) (trail []pageLink) {
	names := strings.Split(strings.TrimSuffix(folder, "/"), "/")
	for i, name := range names {
		trail = append(trail, pageLink{Name: display.Line(name), Href: "./" + strings.Repeat("../", len(names)-1-i)})
	}
	return trail
}

// linksTo gives a size only where that needs no rendering.
func linksTo(keys *listing) (links []pageLink) {
	for _, key := range keys.folders {
		name := strings.TrimSuffix(key[len(keys.prefix):], "/")
		links = append(links, pageLink{Name: display.Line(name) + "/", Href: "./" + url.PathEscape(name) + "/"})
	}

	for _, item := range keys.files {
		name := item.Key[len(keys.prefix):]
		link := pageLink{Name: display.Line(name), Href: "./" + url.PathEscape(name)}
		if data, isData := item.Node.(vfs.Data); isData {
			link.Size = display.Bytes(data.Size)
			link.Modified = data.ModTime.UTC().Format(time.DateTime) + " UTC"
		}
		links = append(links, link)
	}
	return links
}
