package store

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/oauth2"
)

// vendedTransport pools the connections of all tables in GCS and Azure, whose clients are made anew at each renewal.
var vendedTransport = sync.OnceValue(newTransport)

// directClient follows no redirect, which could take credentials to another host.
func directClient(transport http.RoundTripper) *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: stay}
}

func openCloudWith(ctx context.Context, location Location, credentials Credentials) (cloud, error) {
	if credentials == (Credentials{}) {
		return openCloud(ctx, location)
	}

	switch location.scheme {
	case "s3":
		return openS3With(ctx, location, credentials)
	case "gs":
		return openGCSWith(ctx, location, credentials.Token)
	}
	return openAzureWith(location, credentials.Token)
}

func openS3With(ctx context.Context, location Location, credentials Credentials) (cloud, error) {
	ambient, err := findS3Account(ctx, location)
	if err != nil {
		return nil, err
	}

	keys := aws.Credentials{AccessKeyID: credentials.KeyID, SecretAccessKey: credentials.Secret, SessionToken: credentials.SessionToken}
	options := ambient.client.Options()
	options.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil })
	options.HTTPClient = ambient.direct

	// These have state, which two clients must not share. The SDK makes new ones.
	options.ExpressCredentials = nil
	options.HTTPSignerV4 = nil
	options.AuthSchemes = nil

	account := *ambient
	account.client = s3.New(options)
	return s3Cloud{&account, &location.bucket}, nil
}

func openGCSWith(ctx context.Context, location Location, token string) (cloud, error) {
	source := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
	signed := &oauth2.Transport{Source: source, Base: vendedTransport()}
	return newGCSCloud(ctx, location, directClient(signed))
}

func openAzureWith(location Location, signature string) (cloud, error) {
	service, err := azureService(location.settings())
	if err != nil {
		return nil, err
	}
	service.SASToken = strings.TrimPrefix(signature, "?")
	address, err := containerAddress(service, location.bucket)
	if err != nil {
		return nil, err
	}

	options := &container.ClientOptions{}
	options.Retry.MaxRetries = -1
	options.Transport = directClient(vendedTransport())
	client, err := container.NewClientWithNoCredential(address, options)
	if err != nil {
		return nil, err
	}
	return azureCloud{client}, nil
}
