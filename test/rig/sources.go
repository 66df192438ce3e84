package rig

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
)

// dependOnSources makes go test forget a cached pass once any file of the checkout has changed.
//
// go test knows only of the packages that a test imports and the files that it opens, and rlfs is built
// by another process. A folder that a test lists counts with the size and time of each file in it. This
// cannot be part of Build: what TestMain opens before the tests begin is not recorded.
var dependOnSources = sync.OnceFunc(func() {
	_ = filepath.WalkDir(Checkout(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be listed is not compiled either
		}

		isHiddenFolder := entry.IsDir() && strings.HasPrefix(entry.Name(), ".")
		if isHiddenFolder && path != Checkout() {
			return fs.SkipDir
		}
		return nil
	})
})
