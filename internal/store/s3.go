package store

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	gcaws "gocloud.dev/aws"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

func openS3(ctx context.Context, location Location) (*blob.Bucket, error) {
	if strings.HasSuffix(location.bucket, "--x-s3") {
		return nil, errors.New("a directory bucket (S3 Express) cannot list from a key on, which following the log needs; use a general purpose bucket")
	}
	s3Accounts.Lock()
	defer s3Accounts.Unlock()
	account, known := s3Accounts.bySettings[location.query]
	if !known {
		var err error
		if account, err = newS3Account(ctx, location.settings()); err != nil {
			return nil, err
		}
		s3Accounts.bySettings[location.query] = account
	}
	return s3blob.OpenBucket(ctx, account.client, location.bucket, account.options)
}

// s3Account is shared by the roots that have the same settings, so that they find credentials once, and pool their connections.
type s3Account struct {
	client  *s3.Client
	options *s3blob.Options
}

var s3Accounts = struct {
	sync.Mutex
	bySettings map[string]*s3Account
}{bySettings: map[string]*s3Account{}}

func newS3Account(ctx context.Context, settings url.Values) (*s3Account, error) {
	take := func(name string) string {
		defer settings.Del(name)
		return settings.Get(name)
	}
	endpoint := take("endpoint")
	options := &s3blob.Options{EncryptionType: types.ServerSideEncryption(take("ssetype")), KMSEncryptionID: take("kmskeyid")}
	pathStyle := false
	if text := take("use_path_style"); text != "" {
		var err error
		if pathStyle, err = strconv.ParseBool(text); err != nil {
			return nil, fmt.Errorf("use_path_style is %q, not true or false", text)
		}
	}
	config, err := gcaws.V2ConfigFromURLParams(ctx, settings)
	if err != nil {
		return nil, err
	}
	if config.Region == "" {
		config.Region = "us-east-1"
	}
	if config.Credentials != nil && !aws.IsCredentialsProvider(config.Credentials, aws.AnonymousCredentials{}) {
		config.Credentials = deniedWithout{config.Credentials}
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle = pathStyle
		o.Retryer = aws.NopRetryer{}
		o.Logger = logging.Nop{}
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		if buildable, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = progressClient{buildable.WithTransportOptions(tuneTransport)}
		}
	})
	options.RequestChecksumCalculation = config.RequestChecksumCalculation
	return &s3Account{client, options}, nil
}

// deniedWithout marks a failure to find credentials, which the SDK reports like a network error.
type deniedWithout struct{ aws.CredentialsProvider }

var errNoCredentials = errors.New("no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")

func (p deniedWithout) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := p.CredentialsProvider.Retrieve(ctx)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", errNoCredentials, err)
	}
	return credentials, err
}

type s3Cloud struct{}

func (s3Cloud) kind(err error) error {
	if errors.Is(err, errNoCredentials) {
		return ErrDenied
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		switch api.ErrorCode() {
		case "NoSuchBucket":
			return ErrNoRoot
		case "ExpiredToken", "InvalidToken", "TokenRefreshRequired", "InvalidTokenId":
			return ErrDenied
		case "PermanentRedirect", "AuthorizationHeaderMalformed":
			return fmt.Errorf("%w (if the bucket is in another region, name that with ?region= or AWS_REGION)", ErrRefused)
		case "RequestTimeout", "IncompleteBody", "BadDigest", "NoSuchUpload":
			return ErrUnavailable
		}
	}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return kindOfStatus(response.HTTPStatusCode())
	}
	return ErrUnavailable
}

func (s3Cloud) startAfter(as func(any) bool, key string) {
	var input *s3.ListObjectsV2Input
	if as(&input) && input.ContinuationToken == nil {
		input.StartAfter = &key
	}
}

func (s3Cloud) readVersion(reader *blob.Reader) string {
	var output s3.GetObjectOutput
	reader.As(&output)
	return strings.Trim(aws.ToString(output.ETag), `"`)
}

func (s3Cloud) listedVersion(object *blob.ListObject) string {
	var listed types.Object
	object.As(&listed)
	return strings.Trim(aws.ToString(listed.ETag), `"`)
}

// progressClient is progressTransport for the AWS SDK, whose client has its own rules for redirects.
type progressClient struct{ aws.HTTPClient }

func (c progressClient) Do(request *http.Request) (*http.Response, error) {
	return c.HTTPClient.Do(withProgress(request))
}
