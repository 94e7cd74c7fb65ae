package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"gopkg.in/ini.v1"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
)

// The SDK's config package would do all of this. But it links the clients of STS and SSO, whose tables take over a
// millisecond to build at every launch. So the credentials that need those services come from the AWS CLI.

// profile is a section of AWS's two shared files.
type profile struct {
	name string
	// chosen is set if AWS_PROFILE names it.
	chosen bool
	values map[string]string
	err    error
}

func readProfile(c *config.Config) profile {
	name := c.Getenv("AWS_PROFILE")
	p := profile{name: cmp.Or(name, "default"), chosen: name != "", values: map[string]string{}}
	for _, file := range [][2]string{
		{"AWS_CONFIG_FILE", "~/.aws/config"}, {"AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"},
	} {
		path := c.Path(cmp.Or(c.Getenv(file[0]), file[1]))
		sections, err := ini.LoadSources(ini.LoadOptions{
			InsensitiveKeys: true, AllowNestedValues: true, SpaceBeforeInlineComment: true,
			PreserveSurroundedQuote: true, SkipUnrecognizableLines: true,
		}, path)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) { // the parser's message would quote a line, which may hold a key
				p.err = fmt.Errorf("%s cannot be read as an AWS profile file; check it with `aws configure list`", path)
			}
			continue
		}
		for _, section := range sections.Sections() {
			if strings.TrimSpace(strings.TrimPrefix(section.Name(), "profile ")) == p.name {
				maps.Copy(p.values, section.KeysHash())
			}
		}
	}
	return p
}

// provider follows the order of AWS's own SDKs.
func (p profile) provider(c *config.Config) aws.CredentialsProvider {
	id, secret := c.Getenv("AWS_ACCESS_KEY_ID"), c.Getenv("AWS_SECRET_ACCESS_KEY")
	container := c.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := c.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		container = "http://169.254.170.2" + path
	}
	v := p.values
	switch {
	case id != "" && secret != "":
		return credentials.NewStaticCredentialsProvider(id, secret, c.Getenv("AWS_SESSION_TOKEN"))
	case p.err != nil:
		return failing(p.err)
	case p.chosen && len(v) == 0:
		return failing(fmt.Errorf("AWS has no profile %q; `aws configure list-profiles` lists them",
			plain.Line(p.name)))
	case cmp.Or(v["role_arn"], v["sso_session"], v["sso_start_url"], v["login_session"],
		c.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")) != "":
		return p.fromCLI(c)
	case v["aws_access_key_id"] != "":
		return credentials.NewStaticCredentialsProvider(
			v["aws_access_key_id"], v["aws_secret_access_key"], v["aws_session_token"])
	case v["credential_process"] != "":
		return fromProgram(c, "check credential_process in the profile "+p.name, "sh", "-c", v["credential_process"])
	case container != "":
		return fromContainer(c, container)
	}
	return fromInstance(c)
}

func failing(err error) aws.CredentialsProviderFunc {
	return func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, err }
}

func (p profile) fromCLI(c *config.Config) aws.CredentialsProviderFunc {
	advice := "check the profile with `aws sts get-caller-identity`"
	if p.values["role_arn"] == "" {
		advice = "run `aws sso login --profile " + p.name + "`"
	}
	export := fromProgram(c, advice, "aws", "configure", "export-credentials", "--format", "process")
	return func(ctx context.Context) (aws.Credentials, error) {
		keys, err := export(ctx)
		if err != nil {
			if version, _ := exec.CommandContext(ctx, "aws", "--version").Output(); !isModernCLI(string(version)) {
				err = errors.New("SSO and roles need version 2 of the AWS CLI; put that first on the path")
			}
		}
		return keys, err
	}
}

func isModernCLI(version string) bool {
	return strings.HasPrefix(version, "aws-cli/") && !strings.HasPrefix(version, "aws-cli/1.")
}

// fromProgram keeps the program away from the terminal, which smith is using.
func fromProgram(c *config.Config, advice string, argv ...string) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		var stderr strings.Builder
		command := func(ctx context.Context) (*exec.Cmd, error) {
			cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
			cmd.Env, cmd.Dir, cmd.Stderr, cmd.WaitDelay = c.Environ(), "/", &stderr, limits.TokenRequest
			return cmd, nil
		}
		keys, err := processcreds.NewProviderCommand(processcreds.NewCommandBuilderFunc(command)).Retrieve(ctx)
		if err != nil { // which may quote the output, and so a key
			why := cmp.Or(plain.Excerpt(stderr.String(), 300), "no credentials were printed")
			return keys, fmt.Errorf("%s; %s", why, advice)
		}
		return keys, nil
	}
}

func fromContainer(c *config.Config, address string) aws.CredentialsProvider {
	return endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.AuthorizationToken = c.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN")
		if file := c.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
				token, err := os.ReadFile(file)
				return strings.TrimSpace(string(token)), err
			})
		}
	})
}

func fromInstance(c *config.Config) aws.CredentialsProviderFunc {
	options := imds.Options{Endpoint: c.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), Retryer: aws.NopRetryer{}}
	if strings.EqualFold(c.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		options.ClientEnableState = imds.ClientDisabled
	}
	role := ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = imds.New(options) })
	return func(ctx context.Context) (aws.Credentials, error) {
		keys, err := role.Retrieve(ctx)
		if err != nil {
			err = errors.New("there are no AWS credentials; set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK")
		}
		return keys, err
	}
}
