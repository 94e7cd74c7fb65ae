package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/testing/check"
)

const empty = "return function() end\n"

func builtIn() fstest.MapFS { return fstest.MapFS{"tools/init.lua": {Data: []byte(empty)}} }

// fixture is a home and a project under one root.
type fixture struct {
	*testing.T
	root string
}

const userPlugins = "home/.config/smith/plugins/"

func newFixture(t *testing.T) *fixture {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t, root}
	f.write("project/README", "")
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) write(name, text string) { f.Helper(); check.WriteFile(f, f.path(name), text) }

func (f *fixture) config(trust bool) *config.Config {
	c, err := config.Load(f.path("project"), []string{"HOME=" + f.path("home"), "PATH=" + os.Getenv("PATH")}, nil,
		&trust)
	check.NoError(f, err)
	return c
}

// discover returns "name[grants]" for each plugin, and the warnings.
func (f *fixture) discover(trust bool, paths ...string) (found, warnings string) {
	f.Helper()
	c := f.config(trust)
	plugins, err := install.Discover(c, install.Options{BuiltIn: builtIn(), Paths: paths})
	check.NoError(f, err)
	var names []string
	for _, p := range plugins[1:] {
		names = append(names, p.Name+"["+strings.Join(p.Grants, " ")+"]")
	}
	return strings.Join(names, " "), strings.Join(c.Warnings(), "\n")
}

func (f *fixture) expect(found, warning string) {
	f.Helper()
	got, warnings := f.discover(true)
	if got != found || !strings.Contains(warnings, warning) || warning == "" && warnings != "" {
		f.Errorf("found %q with the warnings %q; want %q and %q", got, warnings, found, warning)
	}
}

// install returns what the user was asked to grant.
func (f *fixture) install(source string) (string, error) {
	pending, err := install.Copy.Prepare(f.Context(), f.config(true), builtIn(), source)
	if err != nil {
		return "", err
	}
	_, err = pending.Commit()
	return strings.Join(pending.Asks, " "), err
}

func (f *fixture) installAsks(source, want string) {
	f.Helper()
	if asked, err := f.install(source); err != nil || asked != want {
		f.Errorf("installing %s asked for %q (%v), want %q", source, asked, err, want)
	}
}

func TestDiscoveryOrderAndTrust(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"a.lua", "b/init.lua", "a_test.lua", "notes.txt", ".hidden.lua"} {
		f.write(userPlugins+name, empty)
	}
	f.write("project/.smith/plugins/a/init.lua", empty)
	f.write("project/.smith/plugins/c.lua", empty)
	f.write("project/dev/init.lua", empty)
	f.write("project/dev/plugin.json", `{"name": "b", "capabilities": ["exec"]}`)
	if got, _ := f.discover(false); got != "a[] b[]" {
		t.Errorf("an untrusted project gave %s", got)
	}
	if got, _ := f.discover(true, "dev/init.lua"); got != "a[] c[] b[exec]" {
		t.Errorf("got %s", got)
	}
	_, err := install.Discover(f.config(true), install.Options{Paths: []string{"absent.lua"}})
	check.ErrorContains(f, err, "cannot load the plugin absent.lua")
}

func TestABrokenPluginIsNamedAndTheOthersLoad(t *testing.T) {
	manifest := func(text string) func(*fixture) {
		return func(f *fixture) { f.write(userPlugins+"bad/plugin.json", text) }
	}
	for warning, spoil := range map[string]func(*fixture){
		"plugin.json:2:3: not valid JSON":      manifest("{\n  name: 1}"),
		"capabilities must be a list":          manifest(`{"capabilities": "exec"}`),
		`unknown capability "shell"`:           manifest(`{"capabilities": ["shell"]}`),
		`unknown capability "fs.read:src"`:     manifest(`{"capabilities": ["fs.read:src"]}`),
		`did you mean "capabilities"`:          manifest(`{"capabilitie": ["exec"]}`),
		`"../up" cannot name a plugin`:         manifest(`{"name": "../up"}`),
		`a built-in plugin is named "tools"`:   manifest(`{"name": "tools"}`),
		"it asks for exec; to grant that, run": manifest(`{"capabilities": ["exec"]}`),
		"it has no init.lua": func(f *fixture) {
			check.NoError(f,
				os.Remove(f.path(userPlugins+"bad/init.lua")))
		},
		"part.lua:1: this is not UTF-8": func(f *fixture) { f.write(userPlugins+"bad/part.lua", "-- caf\xe9") },
		"over 8 MiB": func(f *fixture) {
			f.write(userPlugins+"bad/part.lua",
				strings.Repeat(" ", 8<<20))
		},
		"not a regular file": func(f *fixture) {
			check.NoError(f,
				syscall.Mkfifo(f.path(userPlugins+"bad/part.lua"), 0o600))
		},
		"within the plugin's folder": func(f *fixture) {
			check.NoError(f,
				os.Symlink("../good.lua", f.path(userPlugins+"bad/part.lua")))
		},
	} {
		f := newFixture(t)
		f.write(userPlugins+"good.lua", empty)
		f.write(userPlugins+"bad/init.lua", empty)
		spoil(f)
		f.expect("good[]", warning)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	wide := func(s string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + crlf(s))) {
			out = append(out, byte(unit), byte(unit>>8))
		}
		return string(out)
	}
	var hashes []string
	for i, save := range []func(string) string{strings.Clone, crlf, wide,
		func(s string) string { return "\ufeff" + s }} {
		f := newFixture(t)
		f.write([]string{"p/init.lua", "p/Init.LUA"}[i%2], save("-- café\n"+empty))
		f.write("p/plugin.json", save("{\n// why\n\"capabilities\": [\"HTTP:example.com\", \"exec\",],\n}\n"))
		p, err := install.Read(f.path("p"))
		check.NoError(f, err)
		if hashes = append(hashes, p.Hash); p.Hash != hashes[0] ||
			!slices.Equal(p.Capabilities, []string{"exec", "http:example.com"}) {
			t.Errorf("variant %d has the hash %s and %v", i, p.Hash, p.Capabilities)
		}
	}
}

func TestGrantsAreAskedAgainOnlyWhenTheyGrow(t *testing.T) {
	f := newFixture(t)
	f.write("project/p/init.lua", empty)
	for _, step := range [][3]string{
		{`"http"`, "http", "p[http]"},
		{`"http", "http:example.com"`, "http:example.com", "p[http http:example.com]"},
		{`"http"`, "", "p[http]"},
		{`"http", "exec"`, "exec", "p[exec http]"},
	} {
		f.write("project/p/plugin.json", `{"capabilities": [`+step[0]+`]}`)
		f.installAsks("p", step[1])
		f.expect(step[2], "")
	}
	f.write("project/other/init.lua", empty)
	f.write("project/other/plugin.json", `{"name": "p", "capabilities": ["exec"]}`)
	f.installAsks("other", "exec")
}

func TestAnInstalledPluginIsPinned(t *testing.T) {
	f := newFixture(t)
	f.write("project/p.lua", empty)
	f.installAsks("p.lua", "")
	f.write(userPlugins+"p.lua", empty+"-- edited")
	f.expect("", "have changed since it was installed")

	_, err := f.install("p.lua")
	check.ErrorContains(f, err, "holds changes that are kept nowhere else")
	_, _, err = install.Remove(f.config(true), "p", false)
	check.ErrorContains(f, err, "add --force")

	f.installAsks(f.path(userPlugins+"p.lua"), "")
	f.write(userPlugins+"p.lua", empty+"-- edited again")
	f.expect("p[]", "")
	_, _, err = install.Remove(f.config(true), "p", true)
	check.NoError(f, err)
	f.expect("", "")
}

func TestAProjectsPluginIsGrantedWhereItLies(t *testing.T) {
	f := newFixture(t)
	f.write("project/.smith/plugins/p/init.lua", empty)
	f.write("project/.smith/plugins/p/plugin.json", `{"capabilities": ["exec"]}`)
	f.expect("", "it asks for exec")
	f.installAsks(".smith/plugins/p", "exec")
	f.expect("p[exec]", "")
	if got, _ := f.discover(false); got != "" {
		t.Errorf("it is loaded without trust: %s", got)
	}
	if _, deleted, err := install.Remove(f.config(true), "p", true); deleted || err != nil {
		t.Errorf("deleted: %v, %v", deleted, err)
	}
	f.expect("", "it asks for exec")
}

func TestInstallFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	f := newFixture(t)
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = f.path("kit.git"), []string{"HOME=" + f.path("home")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return strings.TrimSpace(string(out))
	}
	f.write("kit.git/init.lua", empty)
	git("init")
	git("add", ".")
	git("commit", "-m", "first")
	first := git("rev-parse", "HEAD")
	f.write("kit.git/plugin.json", `{"capabilities": ["env"]}`)
	git("add", ".")
	git("commit", "-m", "second")

	url := "file://" + f.path("kit.git")
	f.installAsks(url, "env")
	f.expect("kit[env]", "")
	f.installAsks(url+"#"+first[:10], "")
	found, err := install.List(f.config(true))
	if err != nil || found[0].Record.Commit != first || len(found[0].Capabilities) > 0 {
		t.Errorf("got %+v, %v", found[0].Record, err)
	}
	for source, part := range map[string]string{url + "#absent": "cannot fetch", url + "/absent": "cannot fetch",
		url + "#--orphan": "not a branch"} {
		_, err := f.install(source)
		check.ErrorContains(f, err, part)
	}
	f.expect("kit[]", "")
}

func TestInstallRefusesWhatCannotRun(t *testing.T) {
	f := newFixture(t)
	f.write("project/typo.lua", "return function(")
	f.write("project/tools.lua", empty)
	for source, part := range map[string]string{"typo.lua": "typo.lua:1: syntax error", "tools.lua": "built-in",
		"README": "is not a plugin"} {
		_, err := f.install(source)
		check.ErrorContains(f, err, part)
	}
	f.expect("", "")
}

func TestCachesMissWhenStaleOrDamaged(t *testing.T) {
	f := newFixture(t)
	cache := func() api.Cache {
		plugins, err := install.Discover(f.config(true), install.Options{})
		check.NoError(f, err)
		return plugins[0].Cache
	}
	hit := func() bool {
		got, found := cache().Get()
		return found && string(got) == "kept"
	}
	fill := func() { cache().Put([]byte("kept")) }
	f.write(userPlugins+"p.lua", empty)
	if fill(); !hit() {
		t.Fatal("a fresh entry missed")
	}
	if f.write(userPlugins+"p.lua", empty+"-- edited"); hit() {
		t.Error("an entry for other code hit")
	}
	fill()
	files, _ := filepath.Glob(f.path("home/.cache/smith/plugins/*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	data, err := os.ReadFile(files[0])
	check.NoError(f, err)
	for i := range data {
		damaged := slices.Clone(data)
		damaged[i] ^= 2
		for _, content := range [][]byte{damaged, data[:i]} {
			check.NoError(f, os.WriteFile(files[0], content, 0o600))
			if _, found := cache().Get(); found {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
}

func TestAPackedPluginKeepsItsNameAndHash(t *testing.T) {
	f := newFixture(t)
	f.write("one.lua", empty)
	f.write("two.wasm", "\x00asm\xff")
	f.write("three/init.lua", "\uFEFF-- a\r\n"+empty)
	f.write("three/deep/part.lua", "return 1")
	f.write("three/skills/a/run.sh", "\xff\r\n")
	check.NoError(f, os.Chmod(f.path("three/skills/a/run.sh"), 0o700))
	f.write("four/plugin.wasm", "\x00asm\xff")
	f.write("four/plugin.json", `{"name": "other", "capabilities": ["ui"]}`)
	for _, name := range []string{"one.lua", "two.wasm", "three", "four"} {
		original, err := install.Read(f.path(name))
		check.NoError(f, err)
		data, err := original.Pack()
		check.NoError(f, err)
		got, err := install.Unpack(data, t.TempDir())
		if check.NoError(f, err); got.Name != original.Name || got.Hash != original.Hash {
			t.Errorf("%s came back as %s %s", name, got.Name, got.Hash)
		}
		if _, err := install.Discover(
			f.config(true), install.Options{Paths: []string{got.Path}, Approved: []string{got.Hash}},
		); err != nil {
			t.Error(err)
		}
	}
	for name, file := range map[string]string{"..": "init.lua", "p": "../../out.lua", "q": f.path("out.lua"),
		"r": "data/.hidden"} {
		data, err := api.Marshal(map[string]any{"Name": name, "Files": map[string]any{"init.lua": empty, file: empty}})
		check.NoError(f, err)
		if _, err := install.Unpack(data, f.path("into")); err == nil {
			t.Errorf("%s with %s was unpacked", name, file)
		}
	}
}

func TestALoginNeverPassesToAnotherPluginOfTheName(t *testing.T) {
	f := newFixture(t)
	const auth = "home/.config/smith/auth.json"
	f.write("one/p.lua", empty)
	f.write("two/p.lua", empty)
	installOne := func() { f.installAsks(f.path("one/p.lua"), "") }
	for _, step := range []struct {
		name  string
		do    func()
		keeps bool
	}{
		{"a first install", installOne, false},
		{"an update", installOne, true},
		{"another source", func() { f.installAsks(f.path("two/p.lua"), "") }, false},
		{"a removal", func() {
			_, _, err := install.Remove(f.config(true), "p", false)
			check.NoError(t, err)
		}, false},
	} {
		f.write(auth, `{"plugin:p/a": {"key": "mine"}, "plugin:p/b": {"access": "mine"}, "plugin:p2/a": {"key": "k"}}`)
		step.do()
		left := string(check.Must(os.ReadFile(f.path(auth))))
		if strings.Contains(left, "mine") != step.keeps || !strings.Contains(left, "plugin:p2/a") {
			t.Errorf("after %s, auth.json holds %s", step.name, left)
		}
	}
}
