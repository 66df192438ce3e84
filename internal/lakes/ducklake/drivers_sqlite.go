//go:build cgo && !without_sqlite

package ducklake

import _ "modernc.org/sqlite" // registers the driver, which is slow to compile
