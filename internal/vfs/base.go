package vfs

import (
	"net/url"
	"strings"
)

// Base is where a front shows the top of the tree: a mount point, or a URL. A text that names other
// files puts it before their paths. If it is empty, those paths are relative to the top.
type Base string

// Locate returns what a reader of this front must ask for to get a path, which is relative to the top.
func (b Base) Locate(path string) string {
	if b == "" {
		return path
	}
	if b.isHTTP() { // a file's name or an S3 key is taken as it stands, but a web server decodes its path
		path = (&url.URL{Path: path}).EscapedPath()
	}
	return strings.TrimSuffix(string(b), "/") + "/" + path
}

// isHTTP is for a front that serves the tree over HTTP. None does yet, so only tests give such a Base.
func (b Base) isHTTP() bool {
	return strings.HasPrefix(string(b), "http://") || strings.HasPrefix(string(b), "https://")
}
