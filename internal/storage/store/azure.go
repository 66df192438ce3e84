package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

type azureCloud struct{ client *container.Client }

func openAzure(location Location) (cloud, error) {
	client, err := newAzureClient(location)
	if err != nil {
		return nil, err
	}
	return azureCloud{client}, nil
}

func (c azureCloud) get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, Info, error) {
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(length, 0)}}
	response, err := c.client.NewBlobClient(name).DownloadStream(ctx, options)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable && offset == 0 {
		return nil, Info{}, c.whyEmpty(ctx, name, err)
	}
	if err != nil {
		return nil, Info{}, err
	}
	if marksFolder(response.Metadata) {
		response.Body.Close()
		return nil, Info{}, ErrNotFound
	}

	size, err := objectSize(offset, response.ContentLength, response.ContentRange)
	if err != nil {
		response.Body.Close()
		return nil, Info{}, err
	}
	return response.Body, Info{Size: size, Modified: valueOf(response.LastModified), Version: azureVersion(response.ETag)}, nil
}

// whyEmpty tells a folder from an empty object, which a read of their first byte does not.
func (c azureCloud) whyEmpty(ctx context.Context, name string, refusal error) error {
	properties, err := c.client.NewBlobClient(name).GetProperties(ctx, nil)
	if err != nil {
		return err
	}
	if marksFolder(properties.Metadata) {
		return ErrNotFound
	}
	return refusal
}

// marksFolder reads the mark that a hierarchical namespace, or a tool that mimics one, puts on a folder's empty blob.
func marksFolder(metadata map[string]*string) bool {
	for name, value := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return strings.EqualFold(valueOf(value), "true")
		}
	}
	return false
}

func (c azureCloud) list(ctx context.Context, request pageRequest) (page, error) {
	if request.oneLevel {
		return c.listLevel(ctx, request)
	}

	response, err := c.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{
		Include:    container.ListBlobsInclude{Metadata: true},
		Prefix:     optional(request.prefix),
		StartFrom:  optional(request.from),
		Marker:     optional(request.token),
		MaxResults: new(int32(request.size)),
	}).NextPage(ctx)
	if err != nil {
		return page{}, err
	}
	return page{entries: azureEntries(valueOf(response.Segment).BlobItems), next: valueOf(response.NextMarker)}, nil
}

func azureEntries(items []*container.BlobItem) (entries []entry) {
	for _, item := range items {
		properties := valueOf(item.Properties)
		info := Info{
			Key:      valueOf(item.Name),
			Size:     valueOf(properties.ContentLength),
			Modified: valueOf(properties.LastModified),
			Version:  azureVersion(properties.ETag),
		}
		isFolder := marksFolder(item.Metadata) || valueOf(properties.ResourceType) == "directory"
		entries = append(entries, entry{Info: info, isFolder: isFolder})
	}
	return entries
}

func (c azureCloud) put(ctx context.Context, name string, body *io.SectionReader, ifAbsent bool) (string, error) {
	options := &blockblob.UploadOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentType: new(contentType)}}
	if ifAbsent {
		absent := &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: absent}
	}
	response, err := c.client.NewBlockBlobClient(name).Upload(ctx, streaming.NopCloser(body), options)
	if err != nil {
		return "", err
	}
	return valueOf(response.VersionID), nil
}

// putInParts has no abort to send: Azure itself drops the blocks that were never committed.
func (c azureCloud) putInParts(ctx context.Context, name string, body *io.SectionReader, requests sender) error {
	client := c.client.NewBlockBlobClient(name)
	parts := splitParts(body)
	upload := rand.Text()
	blocks := make([]string, len(parts))
	for i := range blocks {
		blocks[i] = base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s%06d", upload, i)) // all of one length, as Azure requires
	}

	err := requests.sendParts(ctx, parts, func(ctx context.Context, i int, part *io.SectionReader) error {
		_, err := client.StageBlock(ctx, blocks[i], streaming.NopCloser(part), nil)
		return err
	})
	if err != nil {
		return err
	}

	options := &blockblob.CommitBlockListOptions{HTTPHeaders: &blob.HTTPHeaders{BlobContentType: new(contentType)}}
	return requests.join(ctx, func(ctx context.Context) error {
		_, err := client.CommitBlockList(ctx, blocks, options)
		return err
	})
}

func (c azureCloud) remove(ctx context.Context, name, version string) (err error) {
	client := c.client.NewBlobClient(name)
	if version != "" {
		client, err = client.WithVersionID(version)
		if err != nil {
			return err
		}
	}
	_, err = client.Delete(ctx, nil)
	return err
}

func (azureCloud) kind(err error) error {
	switch {
	case bloberror.HasCode(err, bloberror.ContainerNotFound):
		return ErrNoRoot
	case bloberror.HasCode(err, bloberror.BlobAlreadyExists):
		return ErrExists
	case bloberror.HasCode(err, bloberror.InvalidBlockList):
		return errUploadLost
	}

	signIn, failed := errors.AsType[*azidentity.AuthenticationFailedError](err)
	if !failed {
		return kindOfStatus(statusOf(err))
	}
	if signIn.RawResponse != nil && isPassing(signIn.RawResponse.StatusCode) {
		return ErrUnavailable
	}
	return ErrDenied
}

func azureVersion(tag *azcore.ETag) string {
	if tag == nil {
		return ""
	}
	return strings.Trim(string(*tag), `"`)
}
