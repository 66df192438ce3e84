package store

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

func openAzure(ctx context.Context, location Location) (*blob.Bucket, error) {
	opener := azureblob.URLOpener{MakeClient: newAzureClient, ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions()}
	return opener.OpenBucketURL(ctx, &url.URL{Scheme: location.scheme, Host: location.bucket, RawQuery: location.query})
}

// newAzureClient takes credentials as gocloud.dev does, whose own client cannot have its retries turned off.
func newAzureClient(service azureblob.ServiceURL, name azureblob.ContainerName) (*container.Client, error) {
	options := &container.ClientOptions{}
	options.Retry.MaxRetries, options.PerCallPolicies = -1, []policy.Policy{trueNames{}}
	options.Transport = &http.Client{Transport: newTransport()}
	address, err := url.JoinPath(string(service), string(name))
	if err != nil {
		return nil, err
	}
	account, key := os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_KEY")
	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	switch {
	case account != "" && key != "":
		credential, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case os.Getenv("AZURE_STORAGE_SAS_TOKEN") != "":
		return container.NewClientWithNoCredential(address, options)
	case connection != "":
		return container.NewClientFromConnectionString(connection, string(name), options)
	}
	credential, err := azidentity.NewDefaultAzureCredential(nil)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

// trueNames undoes gocloud.dev's own escapes, with which a blob that another program wrote, such as
// one in the Hive folder city=a%2Fb, could be listed but not read.
type trueNames struct{}

var unescapeName = strings.NewReplacer("__0x22__", `"`, "__0x23__", "#", "__0x25__", "%", "__0x3f__", "?").Replace

func (trueNames) Do(request *policy.Request) (*http.Response, error) {
	address := request.Raw().URL
	if path := unescapeName(address.Path); path != address.Path {
		address.Path, address.RawPath = path, ""
	}
	if query := address.Query(); strings.Contains(query.Get("prefix"), "__0x") {
		query.Set("prefix", unescapeName(query.Get("prefix")))
		address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return request.Next()
}

type azureCloud struct{}

func (azureCloud) kind(err error) error {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		switch bloberror.Code(response.ErrorCode) {
		case bloberror.ContainerNotFound:
			return ErrNoRoot
		case bloberror.BlobAlreadyExists:
			return ErrExists
		default:
			return kindOfStatus(response.StatusCode)
		}
	}
	if _, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok {
		return ErrDenied
	}
	return ErrUnavailable
}

func (azureCloud) startAfter(as func(any) bool, key string) {
	var options *container.ListBlobsHierarchyOptions
	if as(&options) && (options.Marker == nil || *options.Marker == "") {
		options.StartFrom = &key
	}
}

func (azureCloud) readVersion(reader *blob.Reader) string {
	var response azblob.DownloadStreamResponse
	reader.As(&response)
	return azureVersion(response.ETag)
}

func (azureCloud) listedVersion(object *blob.ListObject) string {
	var item container.BlobItem
	if !object.As(&item) || item.Properties == nil {
		return ""
	}
	return azureVersion(item.Properties.ETag)
}

func azureVersion(tag *azcore.ETag) string {
	if tag == nil {
		return ""
	}
	return strings.Trim(string(*tag), `"`)
}
