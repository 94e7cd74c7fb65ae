package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// VertexVersion is what Vertex AI calls the version of the Messages wire.
const VertexVersion = "vertex-2023-10-16"

const (
	vertexScope = "https://www.googleapis.com/auth/cloud-platform"
	vertexLogin = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
)

// Vertex is a project at Google Cloud. It is safe for concurrent use.
type Vertex struct {
	config   *config.Config
	location string

	mu          sync.Mutex
	credentials *google.Credentials
}

// NewVertex leaves the credentials until a request needs them.
func NewVertex(c *config.Config) *Vertex {
	location := cmp.Or(c.Getenv("GOOGLE_CLOUD_LOCATION"), c.Getenv("CLOUD_ML_REGION"), "global")
	return &Vertex{config: c, location: location}
}

// URL is the location's address.
func (v *Vertex) URL() string {
	switch v.location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + v.location + ".rep.googleapis.com"
	}
	return "https://" + v.location + "-aiplatform.googleapis.com"
}

// Authorize completes the access to a model. With no API key, it uses the default credentials.
func (v *Vertex) Authorize(client *http.Client, access *wire.Access, model llm.Model, refused bool) error {
	getenv := v.config.Getenv
	project := cmp.Or(getenv("ANTHROPIC_VERTEX_PROJECT_ID"), getenv("GOOGLE_CLOUD_PROJECT"), getenv("GCLOUD_PROJECT"))
	publisher, method, query := "google", "streamGenerateContent", "alt=sse"
	if model.Wire == llm.AnthropicMessages {
		publisher, method, query = "anthropic", "streamRawPredict", ""
		access.Key = "" // a key is good for Gemini alone
	}
	if access.Key == "" {
		found, token, err := v.token(client, refused)
		if err != nil {
			return fmt.Errorf("google-vertex: %w", err)
		}
		payer := cmp.Or(getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), gjson.GetBytes(found.JSON, "quota_project_id").Str)
		if payer != "" {
			access.Header.Set("X-Goog-User-Project", payer)
		}
		if project = cmp.Or(project, found.ProjectID, payer); project == "" {
			return errors.New("google-vertex: the credentials name no project; set GOOGLE_CLOUD_PROJECT")
		}
		wire.Bearer(access.Header, token)
		access.Renewable = true
	}
	path := "/publishers/" + publisher + "/models/" + url.PathEscape(model.ID) + ":" + method
	if project != "" {
		path = "/projects/" + url.PathEscape(project) + "/locations/" + url.PathEscape(v.location) + path
	}
	access.Finish = func(request *http.Request, _ [][]byte) error {
		version := "/v1"
		if strings.HasSuffix(request.URL.Path, version) {
			version = ""
		}
		request.URL = under(request.URL, version+path)
		request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+query, "&")
		return nil
	}
	return nil
}

func (v *Vertex) token(client *http.Client, refused bool) (_ *google.Credentials, _ string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.credentials == nil || refused {
		client.Timeout = limits.TokenRequest
		// The credentials keep this context for later tokens.
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, client)
		if v.credentials, err = v.find(ctx); err != nil {
			return nil, "", err
		}
	}
	found := v.credentials
	token, err := found.TokenSource.Token()
	if err != nil {
		v.credentials = nil // so that a new login is read
		return nil, "", fmt.Errorf("%s; %s", plain.Excerpt(err.Error(), 300), vertexLogin)
	}
	return found, token.AccessToken, nil
}

// find reads the file itself, since the library would look only at this process's environment.
func (v *Vertex) find(ctx context.Context) (*google.Credentials, error) {
	c := v.config
	named := c.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	usual := filepath.Join(cmp.Or(c.Getenv("CLOUDSDK_CONFIG"), "~/.config/gcloud"),
		"application_default_credentials.json")
	path := c.Path(cmp.Or(named, usual))
	data, err := os.ReadFile(path)
	if named == "" && errors.Is(err, os.ErrNotExist) {
		found, err := google.FindDefaultCredentials(ctx, vertexScope) // a machine of Google's has its own
		if err != nil {
			return nil, errors.New("there are no default credentials; " + vertexLogin)
		}
		return found, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; %s", err, vertexLogin)
	}
	text, err := config.DecodeText(path, data)
	if err != nil {
		return nil, err
	}
	kind := google.CredentialsType(gjson.Get(text, "type").Str) // the file is the user's own, of whatever type
	found, err := google.CredentialsFromJSONWithType(ctx, []byte(text), kind, vertexScope)
	if err != nil {
		return nil, fmt.Errorf("%s holds no credentials (%w); %s", path, err, vertexLogin)
	}
	return found, nil
}
