package rig

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// TemporaryKeys are what MinIO's token service gives.
type TemporaryKeys struct {
	ID           string `xml:"AssumeRoleResult>Credentials>AccessKeyId"`
	Secret       string `xml:"AssumeRoleResult>Credentials>SecretAccessKey"`
	SessionToken string `xml:"AssumeRoleResult>Credentials>SessionToken"`
}

// ReadOnlyKeys asks MinIO for keys with which it allows nothing but to get the objects in a folder.
func (b *Bucket) ReadOnlyKeys(folder string) (keys TemporaryKeys, err error) {
	policy := fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": ["arn:aws:s3:::%s/%s/*"]}]}`,
		BucketName, folder)
	form := url.Values{"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "Policy": {policy}}.Encode()
	request, err := http.NewRequest(http.MethodPost, "http://"+b.minio, strings.NewReader(form))
	if err != nil {
		return keys, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")

	digest := sha256.Sum256([]byte(form))
	root := aws.Credentials{AccessKeyID: AccessKey, SecretAccessKey: SecretKey}
	err = signer.NewSigner().SignHTTP(context.Background(), root, request, hex.EncodeToString(digest[:]), "sts", "us-east-1", time.Now())
	if err != nil {
		return keys, err
	}

	// A POST is not sent again if MinIO has closed an idle connection.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return keys, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return keys, fmt.Errorf("MinIO gave no keys: %s", response.Status)
	}
	err = xml.NewDecoder(response.Body).Decode(&keys)
	return keys, err
}
