package store_test

import (
	"testing"

	"github.com/rlfs/rlfs/internal/rig"
)

func TestAzureReadsTheNamesThatOthersWrote(t *testing.T) {
	address, client := azurite(t)
	objects := open(t, "azblob://bucket/theirs?protocol=http&localemu=true&domain="+address)

	for _, key := range []string{"city=a%2Fb #?/x.parquet", "__0x41__"} {
		_, err := client.NewBlockBlobClient("theirs/"+key).UploadBuffer(t.Context(), []byte("theirs"), nil)
		rig.Check(t, err)
		holds(t, objects, key, "theirs")
	}
}
