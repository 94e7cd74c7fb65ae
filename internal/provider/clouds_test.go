package provider_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/smithy-go/eventstream"

	"smith.example/smith/internal/provider"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testnpm"
	"smith.example/smith/llm"
)

// A cloudServer is Bedrock, Vertex AI and the services that give out their credentials.
type cloudServer struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func frames(kind, name string, payloads ...string) []byte {
	var out bytes.Buffer
	for _, payload := range payloads {
		var headers eventstream.Headers
		headers.Set(":message-type", eventstream.StringValue(kind))
		headers.Set(":"+kind+"-type", eventstream.StringValue(name))
		data := []byte(payload)
		if kind == "event" {
			data = check.Must(json.Marshal(map[string][]byte{"bytes": data}))
		}
		_ = eventstream.NewEncoder().Encode(&out, eventstream.Message{Headers: headers, Payload: data})
	}
	return out.Bytes()
}

func newCloud(t *testing.T) *cloudServer {
	s := &cloudServer{}
	later := time.Now().Add(time.Hour).UTC()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests, s.bodies = append(s.requests, r), append(s.bodies, string(body))
		s.mu.Unlock()
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, "/model/"):
			w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
			_, _ = w.Write(frames("event", "chunk", `{"type":"content_block_delta","index":0,"delta":{"text":"hi"}}`))
			if strings.Contains(string(body), "throttle") {
				_, _ = w.Write(frames("exception", "throttlingException", `{"message":"Slow down"}`))
			}
			_, _ = w.Write(frames("event", "chunk", `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`))
		case strings.HasSuffix(path, ":streamRawPredict"):
			fmt.Fprint(w, wireNamed("anthropic").says("hi"))
		case strings.HasSuffix(path, ":streamGenerateContent"):
			fmt.Fprint(w, wireNamed("gemini").says("hi"))
		case path == "/token":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"google-token","expires_in":3600}`)
		case path == "/federation/credentials":
			fmt.Fprintf(w, `{"roleCredentials":{"accessKeyId":"SSO","secretAccessKey":"s","sessionToken":"t","expiration":%d}}`, later.UnixMilli())
		case strings.Contains(string(body), "Action=AssumeRole"):
			fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId>
				<SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>%s</Expiration>
				</Credentials></AssumeRoleResult></AssumeRoleResponse>`, later.Format(time.RFC3339))
		case strings.HasSuffix(path, "/security-credentials/"), strings.HasSuffix(path, "/api/token"):
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
			fmt.Fprint(w, "instance")
		default:
			fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"s","Token":"t","Expiration":%q}`,
				strings.ToUpper(filepath.Base(path)), later.Format(time.RFC3339))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *cloudServer) last() (*http.Request, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1], s.bodies[len(s.bodies)-1]
}

// home has every address of both clouds lead to the server.
func (s *cloudServer) home(t *testing.T, env ...string) *home {
	h := newHome(t, append([]string{
		"ANTHROPIC_BEDROCK_BASE_URL=" + s.URL, "AWS_ENDPOINT_URL=" + s.URL, "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + s.URL,
		"ANTHROPIC_VERTEX_BASE_URL=" + s.URL + "/v1", "GOOGLE_VERTEX_BASE_URL=" + s.URL,
		"GCE_METADATA_HOST=" + s.Listener.Addr().String(),
	}, env...)...)
	return h.put(".config/gcloud/application_default_credentials.json", fmt.Sprintf(
		"\ufeff"+`{"type":"authorized_user","client_id":"c","client_secret":"s","refresh_token":"r","quota_project_id":"payer","token_uri":%q}`,
		s.URL+"/token"))
}

func (h *home) put(name, text string) *home {
	path := filepath.Join(h.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		panic(err)
	}
	return h
}

func ask(h *home, model string, prompt ...string) (*llm.Message, error) {
	registry := h.open(provider.Options{})
	resolved, err := registry.Resolve(model)
	if err != nil {
		return nil, err
	}
	req := hello()
	req.Messages[0].Content[0].Text += strings.Join(prompt, "")
	return check.Must(registry.Provider(resolved)).Stream(context.Background(), req, nil)
}

func TestRequestsToCloudsAreThoseOfTheVendorsSDKs(t *testing.T) {
	t.Parallel()
	script := check.Must(filepath.Abs("testdata/vendors.mjs"))
	keys := []string{"AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=AKID", "AWS_SECRET_ACCESS_KEY=secret", "AWS_SESSION_TOKEN=session"}
	project := []string{"ANTHROPIC_VERTEX_PROJECT_ID=shop", "GOOGLE_CLOUD_PROJECT=shop", "CLOUD_ML_REGION=us-east5", "GOOGLE_CLOUD_LOCATION=us-east5"}
	for name, c := range map[string]struct {
		sdk, model, id, direct string
		env                    []string
	}{
		"bearer token": {"bedrock", "amazon-bedrock", "us.anthropic.claude-opus-5-5", "anthropic/claude-opus-5-5", []string{"AWS_BEARER_TOKEN_BEDROCK=bearer"}},
		"signed":       {"bedrock", "amazon-bedrock/haiku 4.5", "eu.anthropic.claude-haiku-4-5-20251001-v1:0", "anthropic/claude-haiku-4-5", keys},
		"an ARN": {
			"bedrock", "amazon-bedrock/arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5-5",
			"arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-5-5", "anthropic/claude-opus-5-5", keys,
		},
		"Claude": {"vertex", "google-vertex/haiku 4.5", "claude-haiku-4-5@20251001", "anthropic/claude-haiku-4-5", project},
		"Gemini": {"gemini", "google-vertex/gemini-4-argon", "gemini-4-argon", "google/gemini-4-argon", project},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newCloud(t)
			h, req := server.home(t, c.env...), hello()
			req.System, req.Tools = "Be brief.", []llm.Tool{{Name: "read", Description: "Reads.", Parameters: []byte(`{"type":"object"}`)}}
			req.Messages = append(req.Messages,
				&llm.Message{Role: llm.Assistant, Content: []llm.Block{{Type: llm.ToolCall, ID: "c1", Name: "read", Text: `{}`}}},
				&llm.Message{Role: llm.ToolResult, CallID: "c1", ToolName: "read", Content: []llm.Block{{Type: llm.Text, Text: "é"}}})
			reply := check.Must(connect(h.open(provider.Options{}), c.model).Stream(t.Context(), req, nil))
			ours, ourBody := server.last()

			// The SDK gets what smith would send to the model's maker, less what only the maker's own API takes.
			direct := strings.ReplaceAll(payload(h.offline(c.direct), *req), `,"eager_input_streaming":true`, "")
			input := map[string]any{"sdk": c.sdk, "model": c.id, "body": json.RawMessage(direct)}
			want := "hi"
			if names := regexp.MustCompile(`SignedHeaders=([^,]*)`).FindStringSubmatch(ours.Header.Get("Authorization")); names != nil {
				headers := map[string]string{}
				for name := range strings.SplitSeq(names[1], ";") {
					headers[name] = ours.Header.Get(name)
				}
				headers["host"] = ours.Host
				when := check.Must(time.Parse("20060102T150405Z", ours.Header.Get("X-Amz-Date")))
				input["signed"] = map[string]any{"path": ours.URL.EscapedPath(), "headers": headers, "body": ourBody, "time": when}
				want += "\n" + ours.Header.Get("Authorization")
			}
			sdk := exec.Command(testnpm.Node(t), script)
			sdk.Dir, sdk.Env, sdk.Stdin = testnpm.Package(t, ".."), h.env, bytes.NewReader(check.Must(json.Marshal(input)))
			sdk.Stderr = t.Output()
			if got := string(check.Must(sdk.Output())); got != want || reply.Text() != "hi" {
				t.Errorf("the SDK gives %q, want %q; smith read %q", got, want, reply.Text())
			}
			theirs, theirBody := server.last()
			if ours.RequestURI != theirs.RequestURI {
				t.Errorf("smith asks %s, and the SDK %s", ours.RequestURI, theirs.RequestURI)
			}
			scope := regexp.MustCompile(`, SignedHeaders.*`)
			for _, name := range []string{"Authorization", "Content-Type", "X-Amz-Security-Token", "X-Goog-User-Project", "X-Api-Key", "X-Goog-Api-Key", "Anthropic-Version", "Anthropic-Beta"} {
				if a, b := scope.ReplaceAllString(ours.Header.Get(name), ""), scope.ReplaceAllString(theirs.Header.Get(name), ""); a != b {
					t.Errorf("%s is %q from smith, and %q from the SDK", name, a, b)
				}
			}
			var a, b map[string]any
			check.NoError(t, json.Unmarshal([]byte(ourBody), &a))
			check.NoError(t, json.Unmarshal([]byte(theirBody), &b))
			if !reflect.DeepEqual(a, b) {
				t.Errorf("smith sends\n%s\nand the SDK\n%s", ourBody, theirBody)
			}
		})
	}
}

func TestWhereBedrocksCredentialsComeFrom(t *testing.T) {
	t.Parallel()
	const profiles = "\ufeff# work\r\n[profile keys]\r\nregion = eu-west-1\r\ns3 =\r\n  max_queue_size = 1\r\n\r\n" +
		"[profile program]\r\ncredential_process = echo '{\"Version\":1,\"AccessKeyId\":\"PROGRAM\",\"SecretAccessKey\":\"s\"}'\r\n"
	const forCLI = "[profile role]\nrole_arn = arn:aws:iam::123456789012:role/dev\nsource_profile = keys\nregion = us-east-1\n" +
		"[profile sso]\nsso_start_url = start\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = dev\n" +
		"[profile ended]\nsso_start_url = other\nsso_region = us-east-1\nsso_account_id = 1\nsso_role_name = dev\n"
	for _, c := range []struct{ variable, config, want string }{
		{"AWS_PROFILE=keys", profiles, "Credential=KEYS/.*/eu-west-1/bedrock"},
		{"AWS_PROFILE=program", profiles, "Credential=PROGRAM/"},
		{"AWS_PROFILE=missing", profiles, `AWS has no profile "missing"`},
		{"AWS_CONTAINER_CREDENTIALS_FULL_URI=SERVER/container", "", "Credential=CONTAINER/"},
		{"AWS_EC2_METADATA_DISABLED=false", "", "Credential=INSTANCE/"},
		{"AWS_EC2_METADATA_DISABLED=true", "", "no AWS credentials; set AWS_PROFILE"},
		{"AWS_PROFILE=role", forCLI, "Credential=ROLE/"},
		{"AWS_PROFILE=sso", forCLI, "Credential=SSO/"},
		{"AWS_PROFILE=ended", forCLI, "run `aws sso login --profile ended`"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Parallel()
			server := newCloud(t)
			h := server.home(t, strings.Replace(c.variable, "SERVER", server.URL, 1)).put(".aws/config", c.config).
				put(".aws/credentials", "[keys]\nAWS_ACCESS_KEY_ID = KEYS\naws_secret_access_key = s#1\n").
				put(".aws/sso/cache/2b020927d3c6eb407223a1baa3d6ce3597a3f88d.json", `{"accessToken":"t","expiresAt":"2099-01-01T00:00:00Z"}`)
			_, err := ask(h, "amazon-bedrock")
			got := fmt.Sprint(err)
			if strings.Contains(got, "need version 2 of the AWS CLI") {
				t.Skip(got)
			} else if err == nil {
				request, _ := server.last()
				got = request.Header.Get("Authorization")
			}
			if !regexp.MustCompile(c.want).MatchString(got) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestACloudIsTheDefaultOnlyIfItIsMeant(t *testing.T) {
	t.Parallel()
	_, err := newHome(t, "AWS_PROFILE=work", "GOOGLE_CLOUD_PROJECT=shop").open(provider.Options{}).Resolve("")
	check.ErrorContains(t, err, "no model to use")
	model := check.Must(newHome(t, "CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=ap-south-1").open(provider.Options{}).Resolve(""))
	if model.ID != "global.anthropic.claude-opus-5-5" || model.Price.IsZero() || model.Thinking != "medium" {
		t.Errorf("got %+v", model)
	}
}

func TestAFailureInsideBedrocksStream(t *testing.T) {
	t.Parallel()
	_, err := ask(newCloud(t).home(t, "AWS_BEARER_TOKEN_BEDROCK=bearer"), "", "throttle")
	if failed := fault(t, err); failed.Fault != llm.FaultRateLimit || !strings.Contains(failed.Message, "Slow down") {
		t.Errorf("got %+v", failed)
	}
}

func TestVertexNamesTheMissingCredentials(t *testing.T) {
	t.Parallel()
	_, err := ask(newCloud(t).home(t, "GOOGLE_APPLICATION_CREDENTIALS="+os.DevNull), "google-vertex")
	check.ErrorContains(t, err, "gcloud auth application-default login")
}

func TestBedrocksRegionalPriceAppliesToTheCataloguesPricesAlone(t *testing.T) {
	t.Parallel()
	h := newHome(t, "AWS_BEARER_TOKEN_BEDROCK=bearer", "AWS_EC2_METADATA_DISABLED=true")
	price := func(id string) llm.Price {
		return check.Must(h.open(provider.Options{}).Resolve("amazon-bedrock/" + id)).Price
	}
	const regional = "us.anthropic.claude-haiku-5-5"
	for _, tokens := range []int{1000, 500_000} { // below and above its tier
		got, global := price(regional).At(tokens).Output, price("global.anthropic.claude-haiku-5-5").At(tokens).Output
		check.Equal(t, fmt.Sprintf("%.2f", got/global), "1.10")
	}
	h.write("models.json", `{"providers": {"amazon-bedrock": {"modelOverrides": {"`+regional+`": {"cost": {"input": 2, "output": 4}}}}}}`)
	check.Equal(t, price(regional).Output, 4)
}
