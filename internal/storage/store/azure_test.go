package store_test

import (
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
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

func TestAnAzureFolderIsNoObject(t *testing.T) {
	address, client := azurite(t)
	objects := open(t, "azblob://bucket?protocol=http&localemu=true&domain="+address)
	folder := &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}
	_, err := client.NewBlockBlobClient("in").UploadBuffer(t.Context(), nil, folder)
	rig.Check(t, err)
	rig.Check(t, objects.PutBytes(t.Context(), "in/empty", nil))

	_, err = objects.Stat(t.Context(), "in")
	is(t, err, store.ErrNotFound)
	_, err = objects.ReadAll(t.Context(), "in", 1)
	is(t, err, store.ErrNotFound)
	_, err = objects.Stat(t.Context(), "in/empty")
	is(t, err, store.ErrSize)

	lists(t, objects, "", "", 5, "in/empty")
}
