package shell_test

import (
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/secrets"
	"smith.example/smith/internal/workspace/shell"
)

func TestSecretsThatACommandPrintsAreMasked(t *testing.T) {
	t.Parallel()
	b := plain(t)
	b.write(".gitignore", ".env*\n")
	b.write("apps/web/.env.local", "API_KEY=made-up-1234\n")
	standIn := b.run("printf made-up-1234").Stdout.Text
	check.Contains(t, standIn, secrets.Mark)

	r := b.run("yes made-up-1234 | head -n 100000")
	saved := string(check.Must(os.ReadFile(r.Stdout.Path)))
	if saved != strings.Repeat(standIn+"\n", 100_000) || r.Stdout.Saved != r.Stdout.Bytes ||
		!strings.HasSuffix(saved, r.Stdout.Text) {
		t.Error("a long output was not masked throughout")
	}
	b.write(".env", "TOKEN=from-the-user")
	check.Contains(t, b.run("cat .env").Stdout.Text, "TOKEN="+secrets.Mark)
	if m, _, _ := b.shell.Enforcement(); m.Monitor {
		made := b.run("mkdir -p a/b/c/d/e && echo TOKEN=from-a-command | tee a/b/c/d/e/.env")
		check.Contains(t, made.Stdout.Text, "TOKEN="+secrets.Mark)
	}

	var progress string
	_, err := b.shell.Run(b.Context(), &work{}, shell.Command{
		Line: "mkfifo gate; printf made-up-1234; read _ <gate", ForModel: true,
		Progress: func(tail string, _ int64) {
			if progress == "" {
				b.outside("echo >gate")
			}
			progress += tail
		},
	})
	must(t, err)
	check.Equal(t, progress, standIn, "the progress")
	b.open(shell.Config{}, "partial", string(r.Denials[0].Rule)).succeeds("echo made-up-1234", "made-up-1234\n")
}

func TestAWithheldVariableIsNamedWhenItMatters(t *testing.T) {
	t.Parallel()
	c := shell.Config{Env: []string{
		"DATABASE_URL=postgres://app:tangerine@db.test/app", "STRIPE_KEY=made-up-1234", "NODE_AUTH_TOKEN=made-up-5678",
		"GOPROXY=https://me:made-up-90@proxy.test,direct",
	}}
	b := newBox(t).open(c, "partial")
	b.write(".npmrc", "//r.test/:_authToken=${NODE_AUTH_TOKEN}\n")
	for line, want := range map[string]string{
		`echo "[$DATABASE_URL]"`:                                "env:DATABASE_URL",
		`echo "KeyError: STRIPE_""KEY"; exit 1`:                 "env:STRIPE_KEY",
		`echo "skipped: DATABASE_""URL is not set"`:             "env:DATABASE_URL",
		`echo "cannot connect to the database"; exit 1`:         "env:DATABASE_URL",
		`echo "npm error 401"; exit 1`:                          "env:NODE_AUTH_TOKEN",
		`(echo "npm error 401"; exit 1) 2>&1 | tail`:            "env:NODE_AUTH_TOKEN",
		`echo "reading proxy.test: 401 Unauthorized"; exit 1`:   "env:GOPROXY",
		`DATABASE_URL=sqlite://a; echo "$DATABASE_URL"; exit 1`: "",
		`echo "url = env('DATABASE_URL')"`:                      "",
		`echo "npm test"; echo "want 200, got 401"; exit 1`:     "",
		`echo "a test failed"; exit 1`:                          "",
	} {
		var got []string
		for _, d := range b.run(line).Denials {
			got = append(got, string(d.Rule))
		}
		check.Equal(t, strings.Join(got, " "), want, line)
	}
	check.Equal(t, b.run("printenv GOPROXY").Stdout.Text, "https://proxy.test,direct\n", "the proxy")
	r := b.open(c, "partial", "env:DATABASE_URL").run(`echo "$DATABASE_URL ${#DATABASE_URL}"`)
	check.Contains(t, r.Stdout.Text, "postgres://app:"+secrets.Mark, "@db.test/app 36")
}

func TestSettingsComeWithoutTheirTokens(t *testing.T) {
	t.Parallel()
	under(t, "both landlock", func(b *box, c shell.Config) {
		b.write("../.npmrc", "registry=https://r.test/\n//r.test/:_authToken=made-up-1234\n")
		b.write("../.config/uv/uv.toml", "index-url = \"https://me:made-up-5678@r.test/\"\n")
		b.write("../.m2/settings.xml", "<settings/>\n")
		b.write("../.netrc", "machine r.test login me password made-up-90\n")
		b.open(c, "partial")
		const npmrc = `cat "${npm_config_userconfig:-$HOME/.npmrc}"`
		check.Equal(b, b.run(npmrc).Stdout.Text, "registry=https://r.test/\n//r.test/:_authToken=\n", "npm's")
		b.succeeds("cat ~/.m2/settings.xml", "<settings/>\n")
		b.fails("cat ~/.npmrc ~/.netrc ~/.config/uv/uv.toml ~/cache/settings/*/.n* | grep -q made-up")
		b.denied("echo 'https://r.test: 401'; exit 1", "token:"+b.home+"/.netrc")
		if c.Sandbox.NoNamespaces {
			b.denied("cat ~/.config/uv/uv.toml", "token:"+b.home+"/.config/uv/uv.toml")
		} else {
			check.Equal(b, b.run("cat ~/.config/uv/uv.toml").Stdout.Text, "index-url = \"https://r.test/\"\n", "uv's")
		}
		b.outside("echo fund=false >~/.npmrc.new && cat ~/.npmrc >>~/.npmrc.new && mv ~/.npmrc.new ~/.npmrc")
		check.Contains(b, b.run(npmrc).Stdout.Text, "fund=false")

		r := b.open(c, "partial", "token:~/.npmrc").run("grep made-up ~/.npmrc")
		check.Contains(b, r.Stdout.Text, "_authToken="+secrets.Mark)
		b.fails("echo >>~/.npmrc")
		if _, err := b.policy.Parse("token:~/.ssh/id_rsa"); err == nil {
			b.Error("token:PATH opens a file that is no tool's settings")
		}
	})
}

// BenchmarkFilter is all that masking adds to a call with a result of 2 KB.
func BenchmarkFilter(b *testing.B) {
	box := newBox(b)
	for _, path := range []string{".env", "apps/web/.env.local", "../.npmrc"} {
		box.write(path, "TOKEN=made-up-"+path)
	}
	box.open(shell.Config{Env: []string{"MY_KEY=made-up-1234"}})
	result := string(check.Must(os.ReadFile("shell.go")))[:2000]
	b.ReportAllocs()
	for b.Loop() {
		box.shell.Filter(nil).Mask(result)
	}
}
