package store

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
)

// s3Account is shared by the roots that have the same settings, so that they find credentials once, and pool their connections.
type s3Account struct {
	client     *s3.Client
	encryption types.ServerSideEncryption
	kmsKey     *string
	payer      types.RequestPayer
	// direct sends the requests that have vended credentials.
	direct aws.HTTPClient
}

var s3Accounts = struct {
	sync.Mutex
	bySettings map[string]*s3Account
}{bySettings: map[string]*s3Account{}}

func findS3Account(ctx context.Context, location Location) (*s3Account, error) {
	s3Accounts.Lock()
	defer s3Accounts.Unlock()
	account, known := s3Accounts.bySettings[location.query]
	if known {
		return account, nil
	}

	account, err := newS3Account(ctx, location.settings())
	if err != nil {
		return nil, err
	}
	s3Accounts.bySettings[location.query] = account
	return account, nil
}

func newS3Account(ctx context.Context, settings url.Values) (*s3Account, error) {
	account := &s3Account{encryption: types.ServerSideEncryption(settings.Get("ssetype")), kmsKey: optional(settings.Get("kmskeyid"))}
	endpoint := settings.Get("endpoint")
	pathStyle, err := parseSwitch("use_path_style", settings.Get("use_path_style"))
	if err != nil {
		return nil, err
	}
	requesterPays, err := parseSwitch("requester_pays", settings.Get("requester_pays"))
	if err != nil {
		return nil, err
	}
	if requesterPays {
		account.payer = types.RequestPayerRequester
	}

	// The rest are for gocloud.dev, which refuses those that it does not know.
	for _, name := range []string{"ssetype", "kmskeyid", "endpoint", "use_path_style", "requester_pays"} {
		settings.Del(name)
	}
	config, err := loadS3Config(ctx, settings)
	if err != nil {
		return nil, err
	}
	if config.Region == "" {
		config.Region = "us-east-1"
	}

	account.client = s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle = pathStyle
		o.Retryer = aws.NopRetryer{}
		o.Logger = logging.Nop{}
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		// Over HTTPS a checksum makes the body aws-chunked, which several compatible stores reject.
		if o.BaseEndpoint != nil && !choosesChecksums(config) {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		account.direct = directClient(vendedTransport())
		if buildable, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			tuned := buildable.WithTransportOptions(tuneTransport)
			o.HTTPClient = progressClient{tuned}
			account.direct = directClient(tuned.GetTransport()) // which trusts AWS_CA_BUNDLE
		}
	})
	return account, nil
}

// choosesChecksums reports whether the URL, the environment or the profile says when to send checksums.
func choosesChecksums(config aws.Config) bool {
	for _, source := range config.ConfigSources {
		var choice aws.RequestChecksumCalculation
		switch source := source.(type) {
		case awsconfig.LoadOptions:
			choice = source.RequestChecksumCalculation
		case awsconfig.EnvConfig:
			choice = source.RequestChecksumCalculation
		case awsconfig.SharedConfig:
			choice = source.RequestChecksumCalculation
		}
		if choice != aws.RequestChecksumCalculationUnset {
			return true
		}
	}
	return false
}

// progressClient is progressTransport for the AWS SDK, whose client has its own rules for redirects.
type progressClient struct{ aws.HTTPClient }

func (c progressClient) Do(request *http.Request) (*http.Response, error) {
	return c.HTTPClient.Do(withProgress(request))
}
