package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"kafkalag/internal/text/lazy"
	"kafkalag/internal/text/quote"
)

// iam authenticates to Amazon MSK. Its two mechanisms carry the same signature, made for the broker's region.
type iam struct {
	name    string
	options map[string]string
	keys    cache[aws.Credentials]
	sign    func(ctx context.Context, region string, keys aws.Credentials) (sasl.Mechanism, error)
}

func (c *clientConfig) awsSignature(jaas *clientConfig) authentication {
	return c.iam(jaas, "AWS_MSK_IAM", func(_ context.Context, _ string, keys aws.Credentials) (sasl.Mechanism, error) {
		auth := mskiam.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, UserAgent: "kafka-lag"}
		return auth.AsManagedStreamingIAMMechanism(), nil
	})
}

func (c *clientConfig) awsToken(jaas *clientConfig) authentication {
	return c.iam(jaas, "OAUTHBEARER", func(ctx context.Context, region string, keys aws.Credentials) (sasl.Mechanism, error) {
		token, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, credentials.StaticCredentialsProvider{Value: keys})
		return oauth.Auth{Token: token}.AsMechanism(), err
	})
}

func (c *clientConfig) iam(jaas *clientConfig, name string, sign func(context.Context, string, aws.Credentials) (sasl.Mechanism, error)) authentication {
	m := iam{name: name, options: jaas.values, keys: cacheFor[aws.Credentials](c, jaas), sign: sign}
	return authentication{
		mechanism: m, forget: m.keys.forget, throttled: true,
		refused: "MSK refused the AWS identity; check that its credentials have not expired and belong to the right account, and that its policy allows kafka-cluster:Connect on this cluster",
	}
}

func (m iam) Name() string { return m.name }

var regionInHost = lazy.Regexp(`\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.|api\.aws)`)

func (m iam) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	if match := regionInHost().FindStringSubmatch(address); match != nil {
		region = match[1]
	}
	if region == "" {
		return nil, nil, credentialsError("the broker's name does not show its AWS region; set AWS_REGION in kafka-lag's environment")
	}
	keys, err := m.keys.get(func(ctx context.Context) (aws.Credentials, time.Time, error) {
		found, err := awsCredentials(ctx, m.options, region)
		if err != nil {
			err = credentialsError(awsFailure(err, ctx.Err() != nil))
		}
		return found, found.Expires, err
	})
	if err != nil {
		return nil, nil, err
	}
	mechanism, err := m.sign(ctx, region, keys)
	if err != nil {
		return nil, nil, err
	}
	return mechanism.Authenticate(ctx, address)
}

// awsCredentials follows the JAAS options of AWS's Java library, and without them the SDK's usual search.
func awsCredentials(ctx context.Context, options map[string]string, region string) (aws.Credentials, error) {
	sources := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(options["awsStsRegion"], region)), config.WithSharedConfigProfile(options["awsProfileName"]),
		config.WithLogger(logging.Nop{}), config.WithRetryMaxAttempts(1),
	}
	if id := options["awsRoleAccessKeyId"]; id != "" {
		given := credentials.NewStaticCredentialsProvider(id, options["awsRoleSecretAccessKey"], options["awsRoleSessionToken"])
		sources = append(sources, config.WithCredentialsProvider(given))
	}
	loaded, err := config.LoadDefaultConfig(ctx, sources...)
	if err != nil {
		return aws.Credentials{}, err
	}
	own, err := loaded.Credentials.Retrieve(ctx)
	if err != nil || options["awsRoleArn"] == "" {
		return own, err
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), options["awsRoleArn"], func(role *stscreds.AssumeRoleOptions) {
		role.RoleSessionName = cmp.Or(options["awsRoleSessionName"], "kafka-lag")
		if id := options["awsRoleExternalId"]; id != "" {
			role.ExternalID = &id
		}
	}).Retrieve(ctx)
}

// awsFailure repeats no more than a code: the SDK's messages can hold the output of a credential process.
func awsFailure(err error, late bool) string {
	operation, called := errors.AsType[*smithy.OperationError](err)
	refusal, answered := errors.AsType[smithy.APIError](err)
	toSTS := called && operation.ServiceID == sts.ServiceID
	switch {
	case is[config.SharedConfigProfileNotExistError](err):
		return "the AWS profile does not exist; correct awsProfileName in sasl.jaas.config, or AWS_PROFILE"
	case toSTS && answered:
		return fmt.Sprintf("AWS STS refused the role (%s); check awsRoleArn, awsRoleExternalId and the role's trust policy, and that your own credentials have not expired", quote.Text(refusal.ErrorCode()))
	case toSTS && (late || is[*net.OpError](err)):
		return "AWS STS cannot be reached; check awsStsRegion, the VPN and HTTPS_PROXY"
	}
	return "no valid AWS credentials were found; run aws sso login, name a profile as awsProfileName in sasl.jaas.config, " +
		"or set AWS_PROFILE or the AWS_ACCESS_KEY_ID variables in kafka-lag's environment"
}
