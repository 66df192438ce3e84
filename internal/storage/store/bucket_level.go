package store

import (
	"context"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

func (b *bucket) ListLevel(ctx context.Context, folder, token string, limit int) (Level, error) {
	prefix := b.prefix + folder
	listed, err := b.cloud.list(ctx, pageRequest{prefix: prefix, token: token, size: limit, oneLevel: true})
	if err != nil {
		return Level{}, b.classifyForBucket(err)
	}

	level := Level{Next: listed.next}
	for _, found := range listed.entries {
		name := strings.TrimSuffix(strings.TrimPrefix(found.Key, prefix), "/")
		if name == "" { // the folder's own stand-in
			continue
		}

		if found.isObject() {
			found.Key = folder + name
			level.Objects = append(level.Objects, found.Info)
		} else {
			level.Folders = append(level.Folders, folder+name+"/")
		}
	}

	// A folder can come both as a stand-in and as the prefix of other names.
	slices.Sort(level.Folders)
	level.Folders = slices.Compact(level.Folders)
	return level, nil
}

// delimiter is what the clouds take to list one level.
func (r pageRequest) delimiter() string {
	if r.oneLevel {
		return "/"
	}
	return ""
}

func folderEntry(prefix string) entry { return entry{Info: Info{Key: prefix}, isFolder: true} }

// listLevel is a call of its own on Azure.
func (c azureCloud) listLevel(ctx context.Context, request pageRequest) (page, error) {
	response, err := c.client.NewListBlobsHierarchyPager(request.delimiter(), &container.ListBlobsHierarchyOptions{
		Include:    container.ListBlobsInclude{Metadata: true},
		Prefix:     optional(request.prefix),
		Marker:     optional(request.token),
		MaxResults: new(int32(request.size)),
	}).NextPage(ctx)
	if err != nil {
		return page{}, err
	}

	segment := valueOf(response.Segment)
	listed := page{entries: azureEntries(segment.BlobItems), next: valueOf(response.NextMarker)}
	for _, prefix := range segment.BlobPrefixes {
		listed.entries = append(listed.entries, folderEntry(valueOf(prefix.Name)))
	}
	return listed, nil
}
