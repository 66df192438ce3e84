package vfs

import "strings"

// Base is where a front shows the top of the tree: a mount point, or a bucket. A text that names other
// files puts it before their paths. If it is empty, those paths are relative to the top.
type Base string

// Locate returns what a reader of this front must ask for to get a path, which is relative to the top.
func (b Base) Locate(path string) string {
	if b == "" {
		return path
	}
	return strings.TrimSuffix(string(b), "/") + "/" + path
}
