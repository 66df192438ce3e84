package store

import (
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// s3Upload is one multipart upload.
type s3Upload struct {
	s3Cloud
	name, id *string
	checksum types.ChecksumAlgorithm
	// stored has a place for each part, which only that part's request writes.
	stored []types.CompletedPart
}

func (c s3Cloud) putInParts(ctx context.Context, name string, body *io.SectionReader, requests sender) (err error) {
	parts := splitParts(body)
	upload := &s3Upload{s3Cloud: c, name: &name, stored: make([]types.CompletedPart, len(parts))}
	if c.client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		upload.checksum = types.ChecksumAlgorithmCrc32
	}

	err = requests.send(ctx, upload.begin)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil { // the parts are billed until they are dropped, and no listing shows them
			requests.abort(ctx, upload.abort)
		}
	}()

	err = requests.sendParts(ctx, parts, upload.putPart)
	if err != nil {
		return err
	}
	return requests.join(ctx, upload.complete)
}

func (u *s3Upload) begin(ctx context.Context) error {
	output, err := u.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket:               u.bucket,
		Key:                  u.name,
		ContentType:          new(contentType),
		ChecksumAlgorithm:    u.checksum,
		ServerSideEncryption: u.encryption,
		SSEKMSKeyId:          u.kmsKey,
		RequestPayer:         u.payer,
	})
	if err != nil {
		return err
	}

	u.id = output.UploadId
	return nil
}

func (u *s3Upload) putPart(ctx context.Context, index int, body *io.SectionReader) error {
	number := new(int32(index + 1))
	output, err := u.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket:            u.bucket,
		Key:               u.name,
		UploadId:          u.id,
		PartNumber:        number,
		Body:              body,
		ChecksumAlgorithm: u.checksum,
		RequestPayer:      u.payer,
	})
	if err != nil {
		return err
	}

	u.stored[index] = types.CompletedPart{PartNumber: number, ETag: output.ETag, ChecksumCRC32: output.ChecksumCRC32}
	return nil
}

func (u *s3Upload) complete(ctx context.Context) error {
	_, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket:          u.bucket,
		Key:             u.name,
		UploadId:        u.id,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: u.stored},
		RequestPayer:    u.payer,
	})
	return err
}

func (u *s3Upload) abort(ctx context.Context) error {
	_, err := u.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: u.bucket, Key: u.name, UploadId: u.id, RequestPayer: u.payer})
	return err
}
