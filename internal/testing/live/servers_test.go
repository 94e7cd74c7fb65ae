//go:build live

package live

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"smith.example/smith/internal/testing/check"
)

const (
	modelID = "small"
	// replyTokens limits a local model's replies, since a weak one may never stop.
	replyTokens = 96
	// taskWindow holds a whole task, and smallWindow is quick to fill.
	taskWindow, smallWindow = 8192, 2048

	startTimeout = 10 * time.Minute
)

// stopWords end a reply after one sentence, and before the model makes up the result of its call.
func stopWords() []string { return []string{"<|im_end|>", "<tool_response>", "\n", ". "} }

// A server is where the model is, and how the agents are to name it.
type server struct {
	provider, model string
	url, key        string
	// window is the real size of the context, in tokens.
	window int
	// hosted is set for a provider whose wire, limits and cache the suite does not control.
	hosted bool
	// slow is set for a server that gets every tool only on the first wire, and bash alone on the others.
	slow bool
	// inspect adds to an exchange that has just ended what only the server's log says.
	inspect func(*exchange)
}

func threads() string { return cmp.Or(os.Getenv("SMITH_LIVE_THREADS"), strconv.Itoa(runtime.NumCPU())) }

// A process is a server's program, which listens on loopback until the test ends.
type process struct {
	program, host, port string
	env                 []string
	log                 string
	stop                func()
}

// newProcess prepares a free port, a home of its own, and a proxy that refuses its calls to the internet.
func newProcess(t *testing.T, program string) *process {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	defer listener.Close()
	offline := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Logf("kept %s from calling %s", filepath.Base(program), r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(offline.Close)
	p := &process{program: program, log: filepath.Join(t.ArtifactDir(), filepath.Base(program)+".log")}
	p.host, p.port, _ = strings.Cut(listener.Addr().String(), ":")
	p.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"OMP_NUM_THREADS=" + threads(), "MKL_NUM_THREADS=" + threads(),
		"HTTP_PROXY=" + offline.URL, "HTTPS_PROXY=" + offline.URL, "NO_PROXY=" + p.host,
	}
	return p
}

func (p *process) url() string { return "http://" + p.host + ":" + p.port }

// start runs the program, and waits until it answers at the path.
func (p *process) start(t *testing.T, health string, args ...string) {
	t.Helper()
	log, err := os.Create(p.log)
	check.NoError(t, err)
	defer log.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, p.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = t.TempDir(), p.env, log, log
	// Ollama ends the processes that it has started only if it is asked to stop.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	p.stop = cancel
	check.NoError(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says more than the status
		close(exited)
	}()
	p.stop = func() {
		cancel()
		<-exited
	}
	t.Cleanup(p.stop)

	deadline, poll := time.After(startTimeout), time.Tick(200*time.Millisecond)
	for !answers(p.url() + health) {
		select {
		case <-poll:
		case <-exited:
			t.Fatalf("%s exited:\n%s", cmd, p.readLog())
		case <-deadline:
			t.Fatalf("%s did not start within %v:\n%s", cmd, startTimeout, p.readLog())
		}
	}
}

func answers(url string) bool {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (p *process) readLog() string {
	text, _ := os.ReadFile(p.log) // the checks that need it fail without it
	return string(text)
}

func serveLlamaCpp(t *testing.T, window int) *server {
	t.Helper()
	template, err := filepath.Abs("testdata/chat.jinja")
	check.NoError(t, err)
	args := []string{
		"--model", weights(t), "--alias", modelID, "--chat-template-file", template,
		"--ctx-size", strconv.Itoa(window), "--parallel", "1", "--threads", threads(), "--flash-attn", "on",
		"--top-k", "1", "--n-predict", strconv.Itoa(replyTokens),
		"--offline", "--no-ui", "--no-warmup",
		// This build has no instructions for 16-bit floats, and converts them slowly.
		"--cache-type-k", "f32", "--cache-type-v", "f32",
	}
	p := newProcess(t, condaProgram(t, llamaCppPackage, "llama-server"))
	p.start(t, "/health", append(args, "--host", p.host, "--port", p.port)...)
	return &server{provider: "llamacpp", model: modelID, url: p.url() + "/v1", window: window, slow: true}
}

type ollama struct{ *process }

func startOllama(t *testing.T, env ...string) ollama {
	t.Helper()
	p := newProcess(t, condaProgram(t, ollamaPackage, "ollama"))
	p.env = append(p.env, "OLLAMA_HOST="+p.url(), "OLLAMA_NO_CLOUD=1", "OLLAMA_DEBUG=1", "OLLAMA_KEEP_ALIVE=1h")
	p.env = append(p.env, env...)
	p.start(t, "/api/version", "serve")
	return ollama{p}
}

func (o ollama) run(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(o.program, args...)
	cmd.Env = o.env
	return output(t, cmd)
}

func (o ollama) create(t *testing.T, modelfile string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "Modelfile")
	check.WriteFile(t, path, modelfile)
	o.run(t, "create", modelID, "--file", path)
}

func serveOllama(t *testing.T, window int) *server {
	t.Helper()
	template, err := os.ReadFile("testdata/chat.gotmpl")
	check.NoError(t, err)
	modelfile := fmt.Sprintf("FROM %q\nTEMPLATE \"\"\"%s\"\"\"\n", weights(t), template) +
		fmt.Sprintf("PARAMETER num_thread %s\nPARAMETER num_predict %d\n", threads(), replyTokens) +
		"PARAMETER top_k 1\nPARAMETER repeat_penalty 1\n"
	var stops []string
	for _, word := range stopWords() {
		stops = append(stops, `PARAMETER stop """`+word+`"""`+"\n")
	}
	modelfile += strings.Join(stops, "")
	// On a CPU, this version reads a prompt faster without flash attention.
	o := startOllama(t, "OLLAMA_CONTEXT_LENGTH="+strconv.Itoa(window), "OLLAMA_FLASH_ATTENTION=0")
	o.create(t, modelfile)

	// Ollama's replies say neither what its cache held nor what it dropped.
	read, cacheLine := 0, regexp.MustCompile(`loading cache slot.* used=(\d+)`)
	inspect := func(e *exchange) {
		log := o.readLog()[read:]
		read += len(log)
		if found := cacheLine.FindStringSubmatch(log); found != nil {
			e.cached, _ = strconv.Atoi(found[1]) // it is digits
		}
		e.truncated = strings.Contains(log, "truncating input") || strings.Contains(log, "context limit hit")
	}
	return &server{provider: "ollama", model: modelID, url: o.url() + "/v1", window: window, inspect: inspect}
}

// serveLiteLLM puts the gateway in front of an Ollama.
func serveLiteLLM(t *testing.T, behind *server) *server {
	t.Helper()
	const key = "sk-gateway-key"
	origin := strings.TrimSuffix(behind.url, "/v1")
	config := filepath.Join(t.TempDir(), "config.yaml") // JSON is YAML too
	writeJSON(t, config, object{
		"general_settings": object{"master_key": key},
		"model_list": []object{{
			"model_name":     modelID,
			"litellm_params": object{"model": "ollama_chat/" + behind.model, "api_base": origin},
			"model_info":     object{"supports_function_calling": true},
		}},
	})
	p := newProcess(t, pythonProgram(t, "litellm"))
	p.env = append(p.env, "OLLAMA_API_BASE="+origin, "HF_HUB_OFFLINE=1")
	const downloaded = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"
	for table := range strings.FieldsSeq(downloaded) {
		p.env = append(p.env, "LITELLM_LOCAL_"+table+"=True")
	}
	p.start(t, "/health/liveliness", "--config", config, "--host", p.host, "--port", p.port)
	gateway := *behind
	gateway.provider, gateway.url, gateway.key = "gateway", p.url()+"/v1", key
	return &gateway
}
