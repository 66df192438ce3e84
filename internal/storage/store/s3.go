package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
)

type s3Cloud struct {
	*s3Account
	bucket *string
}

func openS3(ctx context.Context, location Location) (cloud, error) {
	if strings.HasSuffix(location.bucket, "--x-s3") {
		return nil, errors.New("a directory bucket (S3 Express) cannot list from a key on, which following the log needs; use a general purpose bucket")
	}
	account, err := findS3Account(ctx, location)
	if err != nil {
		return nil, err
	}
	return s3Cloud{account, &location.bucket}, nil
}

func (c s3Cloud) get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, Info, error) {
	input := &s3.GetObjectInput{Bucket: c.bucket, Key: &name, RequestPayer: c.payer}
	switch {
	case length > 0:
		input.Range = new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	case offset > 0:
		input.Range = new(fmt.Sprintf("bytes=%d-", offset))
	}
	output, err := c.client.GetObject(ctx, input)
	if err != nil {
		return nil, Info{}, err
	}

	size, err := objectSize(offset, output.ContentLength, output.ContentRange)
	if err != nil {
		output.Body.Close()
		return nil, Info{}, err
	}
	return output.Body, Info{Size: size, Modified: valueOf(output.LastModified), Version: s3Version(output.ETag)}, nil
}

func s3Version(tag *string) string { return strings.Trim(valueOf(tag), `"`) }

func (c s3Cloud) list(ctx context.Context, request pageRequest) (page, error) {
	output, err := c.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket:            c.bucket,
		Prefix:            optional(request.prefix),
		Delimiter:         optional(request.delimiter()),
		StartAfter:        optional(request.from),
		ContinuationToken: optional(request.token),
		MaxKeys:           new(int32(request.size)),
		RequestPayer:      c.payer,
	})
	if err != nil {
		return page{}, err
	}

	listed := page{next: valueOf(output.NextContinuationToken)}
	for _, object := range output.Contents {
		info := Info{Key: valueOf(object.Key), Size: valueOf(object.Size), Modified: valueOf(object.LastModified), Version: s3Version(object.ETag)}
		listed.entries = append(listed.entries, entry{Info: info})
	}
	for _, folder := range output.CommonPrefixes {
		listed.entries = append(listed.entries, folderEntry(valueOf(folder.Prefix)))
	}
	return listed, nil
}

func (c s3Cloud) put(ctx context.Context, name string, body *io.SectionReader, ifAbsent bool) (string, error) {
	input := &s3.PutObjectInput{
		Bucket:               c.bucket,
		Key:                  &name,
		Body:                 body,
		ContentType:          new(contentType),
		ServerSideEncryption: c.encryption,
		SSEKMSKeyId:          c.kmsKey,
		RequestPayer:         c.payer,
	}
	if ifAbsent {
		input.IfNoneMatch = new("*")
	}
	output, err := c.client.PutObject(ctx, input)
	if err != nil {
		return "", err
	}
	return valueOf(output.VersionId), nil
}

func (c s3Cloud) remove(ctx context.Context, name, version string) error {
	_, err := c.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: c.bucket, Key: &name, VersionId: optional(version), RequestPayer: c.payer})
	return err
}

func (s3Cloud) kind(err error) error {
	if errors.Is(err, errNoCredentials) {
		return ErrDenied
	}
	if errors.Is(err, errNoRefresh) || isClockSkew(err) {
		return ErrUnavailable
	}

	switch s3Code(err) {
	case "NoSuchBucket":
		return ErrNoRoot
	case "ExpiredToken", "InvalidToken", "TokenRefreshRequired", "InvalidTokenId":
		return ErrDenied
	case "PermanentRedirect", "AuthorizationHeaderMalformed":
		return fmt.Errorf("%w (if the bucket is in another region, name that with ?region= or AWS_REGION)", ErrRefused)
	case "RequestTimeout", "IncompleteBody", "BadDigest":
		return ErrUnavailable
	case "NoSuchUpload":
		return errUploadLost
	}
	return kindOfStatus(statusOf(err))
}

// isClockSkew reports whether a signature was refused for its time. The client has then noted the
// server's clock, and signs the next attempt by it. The SDK marks no other reply of S3 in this way.
func isClockSkew(err error) bool {
	var marked interface{ RetryableError() bool }
	return errors.As(err, &marked) && marked.RetryableError()
}

func s3Code(err error) string {
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return ""
	}
	return api.ErrorCode()
}
