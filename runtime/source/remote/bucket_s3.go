package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

type s3Store struct {
	client *s3.Client
	bucket string
	// mayMove lets the server correct a region that the spec did not give.
	mayMove bool
}

func newS3(ctx context.Context, b *bucket) (store, error) {
	cfg, err := awsConfig(ctx, b)
	if err != nil {
		return nil, err
	}
	endpoint, _ := b.Address() // the spec was checked
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if endpoint != nil && endpoint.Host != "s3.amazonaws.com" { // Flux's way to say AWS
			o.BaseEndpoint = aws.String(endpoint.String())
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Region = cmp.Or(b.Region, o.Region, "us-east-1")
		o.HTTPClient, o.Retryer, o.Logger = b.client, aws.NopRetryer{}, logging.Nop{}
	})
	return &s3Store{client: client, bucket: b.BucketName, mayMove: b.Region == ""}, nil
}

// awsConfig reads the environment and ~/.aws only if it may.
func awsConfig(ctx context.Context, b *bucket) (cfg aws.Config, err error) {
	hasKeys, err := b.secrets("accesskey", "secretkey")
	switch {
	case err != nil:
		return cfg, err
	case hasKeys:
		cfg.Credentials = credentials.NewStaticCredentialsProvider(b.secret("accesskey"), b.secret("secretkey"), b.secret("sessiontoken"))
		return cfg, nil
	case b.WorkloadIdentity:
		cfg, err = config.LoadDefaultConfig(ctx)
	case b.Ambient:
		cfg, err = config.LoadDefaultConfig(ctx, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
		if aws.IsCredentialsProvider(cfg.Credentials, (*ec2rolecreds.Provider)(nil)) { // the SDK's last resort
			cfg.Credentials = nil
		}
	}
	if err != nil {
		return cfg, permanentf("reading the AWS configuration: %w", err)
	}
	b.anonymous = cfg.Credentials == nil
	return cfg, nil
}

func (s *s3Store) page(ctx context.Context, prefix, token string) ([]item, string, error) {
	// XML cannot carry every key, so keys are asked for encoded.
	input := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if token != "" {
		input.ContinuationToken = &token
	}
	page, err := s.client.ListObjectsV2(ctx, input)
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && s.mayMove {
		if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != s.client.Options().Region {
			s.client, s.mayMove = s3.New(s.client.Options(), func(o *s3.Options) { o.Region = region }), false
			return s.page(ctx, prefix, token)
		}
	}
	if err != nil {
		return nil, "", s3Error(err)
	}
	next := aws.ToString(page.NextContinuationToken)
	if page.IsTruncated == nil {
		return nil, "", errNoListing
	} else if !*page.IsTruncated {
		next = ""
	} else if next == "" {
		return nil, "", errors.New("the server cut the listing short, and gave no way to go on")
	}
	items := make([]item, len(page.Contents))
	for i, listed := range page.Contents {
		items[i] = item{key: aws.ToString(listed.Key), size: aws.ToInt64(listed.Size), condition: aws.ToString(listed.ETag)}
		if page.EncodingType == types.EncodingTypeUrl {
			if items[i].key, err = url.QueryUnescape(items[i].key); err != nil {
				return nil, "", err
			}
		}
	}
	return items, next, nil
}

var md5Pattern = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (s *s3Store) get(ctx context.Context, it item, o *object, offset int64) (io.ReadCloser, int64, error) {
	input := &s3.GetObjectInput{Bucket: &s.bucket, Key: &it.key, IfMatch: &it.condition, ChecksumMode: types.ChecksumModeEnabled}
	if offset > 0 {
		input.Range, input.ChecksumMode = aws.String(rangeFrom(offset)), ""
	}
	reply, err := s.client.GetObject(ctx, input)
	if is[*types.InvalidObjectState](err) {
		return nil, 0, errArchived
	} else if err != nil {
		return nil, 0, s3Error(err)
	}
	// An ETag is an MD5 but for an upload in parts, a KMS key or a directory bucket.
	etag := strings.Trim(it.condition, `"`)
	if md5Pattern.MatchString(etag) && !strings.HasPrefix(string(reply.ServerSideEncryption), "aws:") && !strings.HasSuffix(s.bucket, "--x-s3") {
		o.digest = "md5:" + etag
	}
	o.gzipped = aws.ToString(reply.ContentEncoding) == "gzip"
	return reply.Body, startOf(aws.ToString(reply.ContentRange)), sameVersion(reply.Body, it.condition, aws.ToString(reply.ETag))
}

// s3Error keeps the status and the code of the SDK's long error.
func s3Error(err error) error {
	reply, replied := errors.AsType[*smithyhttp.ResponseError](err)
	if !replied || reply.HTTPStatusCode() < http.StatusMultipleChoices || reply.Response.Request == nil {
		return withoutURL(err)
	}
	var code string
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	return newStatusError(reply.Response.Response, code)
}
