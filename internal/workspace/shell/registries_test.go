package shell_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/sandbox"
	"smith.example/smith/internal/workspace/shell"
)

const registryToken = "made-up-registry-token"

// client is a package manager, set up for a company's registry at HOST that wants TOKEN.
type client struct {
	files map[string]string
	env   []string
	// line prints want if it is let in, after the one rule is granted.
	line, want, rule string
}

func clients() map[string]client {
	const pip, pom = "pip index versions widget", "<project><modelVersion>4.0.0</modelVersion>"
	const pipConf = "[global]\ndisable-pip-version-check = true\nindex-url = http://%sHOST/simple\n"
	return map[string]client{
		"npm": {
			files: map[string]string{"../.npmrc": "registry=http://HOST/\n//HOST/:_authToken=TOKEN\nupdate-notifier=false\n"},
			line:  "npm view widget version", want: "1.2.3", rule: "token:~/.npmrc",
		},
		"npm-variable": {
			files: map[string]string{"../.npmrc": "registry=http://HOST/\n//HOST/:_authToken=${CO_TOKEN}\nupdate-notifier=false"},
			env:   []string{"CO_TOKEN=TOKEN"}, line: "npm view widget version", want: "1.2.3", rule: "env:CO_TOKEN",
		},
		"pip": {
			files: map[string]string{"../.config/pip/pip.conf": fmt.Sprintf(pipConf, "me:TOKEN@")},
			line:  pip, want: "1.2.3", rule: "token:~/.config/pip/pip.conf",
		},
		"pip-netrc": {
			files: map[string]string{
				"../.config/pip/pip.conf": fmt.Sprintf(pipConf, ""), "../.netrc": "machine 127.0.0.1 login me password TOKEN\n",
			},
			line: pip, want: "1.2.3", rule: "token:~/.netrc",
		},
		"pip-variable": {
			env:  []string{"PIP_INDEX_URL=http://me:TOKEN@HOST/simple", "PIP_DISABLE_PIP_VERSION_CHECK=1"},
			line: pip, want: "1.2.3", rule: "env:PIP_INDEX_URL",
		},
		"cargo": {
			files: map[string]string{
				"../.cargo/config.toml": "[registry]\nglobal-credential-providers = [\"cargo:token\"]\n" +
					"[registries.co]\nindex = \"sparse+http://HOST/index/\"\n",
				"../.cargo/credentials.toml": "[registries.co]\ntoken = \"TOKEN\"\n", "src/lib.rs": "",
				"Cargo.toml": "[package]\nname = \"app\"\nedition = \"2021\"\n" +
					"[dependencies]\nwidget = { version = \"1\", registry = \"co\" }\n",
			},
			line: "cargo generate-lockfile && cat Cargo.lock", want: "1.2.3", rule: "token:~/.cargo/credentials.toml",
		},
		"mvn": {
			files: map[string]string{
				"../.m2/settings.xml": "<settings><servers><server><id>co</id><username>me</username>" +
					"<password>TOKEN</password></server></servers><mirrors><mirror><id>co</id><mirrorOf>*</mirrorOf>" +
					"<url>http://HOST/maven</url></mirror></mirrors></settings>",
				"pom.xml": pom + "<parent><groupId>co</groupId><artifactId>widget</artifactId><version>1.2.3</version>" +
					"</parent><artifactId>app</artifactId><repositories><repository><id>central</id>" +
					"<url>http://HOST/public</url></repository></repositories></project>",
			},
			line: `MAVEN_OPTS=-Duser.home=$HOME mvn -B validate`, want: "BUILD SUCCESS", rule: "token:~/.m2/settings.xml",
		},
	}
}

// serveRegistry has one package for each client, and counts the requests that it refuses.
func serveRegistry(t testing.TB, refused *atomic.Int32) (host string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if cmp.Or(password, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) != registryToken {
			refused.Add(1)
			w.Header().Set("WWW-Authenticate", `Basic realm="co"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		page, ok := map[string]string{
			"/widget": `{"name":"widget","dist-tags":{"latest":"1.2.3"},` +
				`"versions":{"1.2.3":{"name":"widget","version":"1.2.3"}}}`,
			"/simple/widget/":    `<!DOCTYPE html><a href="/widget-1.2.3-py3-none-any.whl">widget</a>`,
			"/index/config.json": `{"dl":"http://` + r.Host + `/dl","auth-required":true}`,
			"/index/wi/dg/widget": `{"name":"widget","vers":"1.2.3","deps":[],"features":{},"cksum":"` +
				strings.Repeat("0", 64) + `"}`,
			"/maven/co/widget/1.2.3/widget-1.2.3.pom": "<project><modelVersion>4.0.0</modelVersion><groupId>co</groupId>" +
				"<artifactId>widget</artifactId><version>1.2.3</version><packaging>pom</packaging></project>",
		}[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, page)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// TestATokenTakesOneQuestion runs npm, or the clients that SMITH_TEST_CLIENTS names.
func TestATokenTakesOneQuestion(t *testing.T) {
	t.Parallel()
	for name := range strings.FieldsSeq(cmp.Or(os.Getenv("SMITH_TEST_CLIENTS"), "npm")) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, _, _ := strings.Cut(name, "-")
			if _, ok := sandbox.LookPath(program, []string{"PATH=" + clientsPath()}); !ok {
				t.Skipf("%s is not installed", program)
			}
			under(t, "both landlock", func(b *box, c shell.Config) { installWith(b, c, clients()[name]) })
		})
	}
}

// clientsPath has the Node that CI installs.
func clientsPath() string { return os.Getenv("SMITH_TEST_NPM") + "/env/bin:" + os.Getenv("PATH") }

func installWith(b *box, c shell.Config, tool client) {
	var refused atomic.Int32
	host := serveRegistry(b, &refused)
	fill := strings.NewReplacer("CO_TOKEN", "CO_TOKEN", "HOST", host, "TOKEN", registryToken).Replace
	for path, text := range tool.files {
		b.write(path, fill(text))
	}
	for _, pair := range tool.env {
		c.Env = append(c.Env, fill(pair))
	}
	c.Env = append(c.Env, "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")))
	b.path = clientsPath() + ":"
	b.open(c, "partial", "port:"+host[strings.LastIndexByte(host, ':')+1:])

	r := b.run(tool.line)
	rule := check.Must(b.policy.Parse(tool.rule))
	if r.Code == 0 || len(r.Denials) != 1 || r.Denials[0].Rule != rule {
		b.Fatalf("without the token it gave %+v, want the rule %s", r, rule)
	}
	// Maven before 3.9 has no variable for its settings, and says that it cannot read them.
	if refused.Load() == 0 && !strings.Contains(r.Stdout.Text, "Permission denied") {
		b.Errorf("the company's registry was not asked: %s", r.Stdout.Text)
	}
	user := &work{answer: policy.AllowOnce}
	must(b, b.policy.Request(b.Context(), user, "", rule))
	line := tool.line + "; cat ~/.npmrc ~/.config/pip/pip.conf ~/.m2/settings.xml; env"
	r = check.Must(b.shell.Run(b.Context(), user, shell.Command{Line: line, ForModel: true}))
	if !strings.Contains(r.Stdout.Text, tool.want) || strings.Contains(r.Stdout.Text, registryToken) ||
		len(user.dialogs) != 1 {
		b.Errorf("after %d questions it gave %+v", len(user.dialogs), r)
	}
}
