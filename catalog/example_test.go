package catalog_test

import (
	"fmt"

	"github.com/rlfs/rlfs/catalog"
)

func ExampleParseFileID() {
	id, ok := catalog.ParseFileID("000000000d-4920f1860a2022ed.parquet")
	fmt.Println(id.Number, ok)
	// Output: 13 true
}
