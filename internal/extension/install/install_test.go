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
)

const empty = "return function() end\n"

func builtIn() fstest.MapFS { return fstest.MapFS{"tools/init.lua": {Data: []byte(empty)}} }

// world is a home and a project under one root.
type world struct {
	*testing.T
	root string
}

const userPlugins = "home/.config/smith/plugins/"

func newWorld(t *testing.T) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t, root}
	w.write("project/README", "")
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, text string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o644))
}

func (w *world) config(trust bool) *config.Config {
	c, err := config.Load(w.path("project"), []string{"HOME=" + w.path("home"), "PATH=" + os.Getenv("PATH")}, nil, &trust)
	w.must(err)
	return c
}

// discover returns "name[grants]" for each plugin, and the warnings.
func (w *world) discover(trust bool, paths ...string) (found, warnings string) {
	w.Helper()
	c := w.config(trust)
	plugins, err := install.Discover(c, install.Options{BuiltIn: builtIn(), Paths: paths})
	w.must(err)
	var names []string
	for _, p := range plugins[1:] {
		names = append(names, p.Name+"["+strings.Join(p.Grants, " ")+"]")
	}
	return strings.Join(names, " "), strings.Join(c.Warnings(), "\n")
}

func (w *world) expect(found, warning string) {
	w.Helper()
	got, warnings := w.discover(true)
	if got != found || !strings.Contains(warnings, warning) || warning == "" && warnings != "" {
		w.Errorf("found %q with the warnings %q; want %q and %q", got, warnings, found, warning)
	}
}

// install returns what the user was asked to grant.
func (w *world) install(source string) (string, error) {
	pending, err := install.Prepare(w.Context(), w.config(true), builtIn(), source)
	if err != nil {
		return "", err
	}
	_, err = pending.Commit()
	return strings.Join(pending.Asks, " "), err
}

func (w *world) installAsks(source, want string) {
	w.Helper()
	if asked, err := w.install(source); err != nil || asked != want {
		w.Errorf("installing %s asked for %q (%v), want %q", source, asked, err, want)
	}
}

func (w *world) refused(err error, part string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		w.Errorf("got the error %v; want one with %q", err, part)
	}
}

func TestDiscoveryOrderAndTrust(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a.lua", "b/init.lua", "a_test.lua", "notes.txt", ".hidden.lua"} {
		w.write(userPlugins+name, empty)
	}
	w.write("project/.smith/plugins/a/init.lua", empty)
	w.write("project/.smith/plugins/c.lua", empty)
	w.write("project/dev/init.lua", empty)
	w.write("project/dev/plugin.json", `{"name": "b", "capabilities": ["exec"]}`)
	if got, _ := w.discover(false); got != "a[] b[]" {
		t.Errorf("an untrusted project gave %s", got)
	}
	if got, _ := w.discover(true, "dev/init.lua"); got != "a[] c[] b[exec]" {
		t.Errorf("got %s", got)
	}
	_, err := install.Discover(w.config(true), install.Options{Paths: []string{"absent.lua"}})
	w.refused(err, "cannot load the plugin absent.lua")
}

func TestABrokenPluginIsNamedAndTheOthersLoad(t *testing.T) {
	manifest := func(text string) func(*world) {
		return func(w *world) { w.write(userPlugins+"bad/plugin.json", text) }
	}
	for warning, spoil := range map[string]func(*world){
		"plugin.json:2:3: not valid JSON":      manifest("{\n  name: 1}"),
		"capabilities must be a list":          manifest(`{"capabilities": "exec"}`),
		`unknown capability "shell"`:           manifest(`{"capabilities": ["shell"]}`),
		`unknown capability "fs.read:src"`:     manifest(`{"capabilities": ["fs.read:src"]}`),
		`did you mean "capabilities"`:          manifest(`{"capabilitie": ["exec"]}`),
		`"../up" cannot name a plugin`:         manifest(`{"name": "../up"}`),
		`a built-in plugin is named "tools"`:   manifest(`{"name": "tools"}`),
		"it asks for exec; to grant that, run": manifest(`{"capabilities": ["exec"]}`),
		"it has no init.lua":                   func(w *world) { w.must(os.Remove(w.path(userPlugins + "bad/init.lua"))) },
		"part.lua:1: this is not UTF-8":        func(w *world) { w.write(userPlugins+"bad/part.lua", "-- caf\xe9") },
		"over 8 MiB":                           func(w *world) { w.write(userPlugins+"bad/part.lua", strings.Repeat(" ", 8<<20)) },
		"not a regular file":                   func(w *world) { w.must(syscall.Mkfifo(w.path(userPlugins+"bad/part.lua"), 0o600)) },
		"within the plugin's folder":           func(w *world) { w.must(os.Symlink("../good.lua", w.path(userPlugins+"bad/part.lua"))) },
	} {
		w := newWorld(t)
		w.write(userPlugins+"good.lua", empty)
		w.write(userPlugins+"bad/init.lua", empty)
		spoil(w)
		w.expect("good[]", warning)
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
	for i, save := range []func(string) string{strings.Clone, crlf, wide, func(s string) string { return "\ufeff" + s }} {
		w := newWorld(t)
		w.write([]string{"p/init.lua", "p/Init.LUA"}[i%2], save("-- café\n"+empty))
		w.write("p/plugin.json", save("{\n// why\n\"capabilities\": [\"HTTP:example.com\", \"exec\",],\n}\n"))
		p, err := install.Read(w.path("p"))
		w.must(err)
		if hashes = append(hashes, p.Hash); p.Hash != hashes[0] || !slices.Equal(p.Capabilities, []string{"exec", "http:example.com"}) {
			t.Errorf("variant %d has the hash %s and %v", i, p.Hash, p.Capabilities)
		}
	}
}

func TestGrantsAreAskedAgainOnlyWhenTheyGrow(t *testing.T) {
	w := newWorld(t)
	w.write("project/p/init.lua", empty)
	for _, step := range [][3]string{
		{`"http"`, "http", "p[http]"},
		{`"http", "http:example.com"`, "http:example.com", "p[http http:example.com]"},
		{`"http"`, "", "p[http]"},
		{`"http", "exec"`, "exec", "p[exec http]"},
	} {
		w.write("project/p/plugin.json", `{"capabilities": [`+step[0]+`]}`)
		w.installAsks("p", step[1])
		w.expect(step[2], "")
	}
	w.write("project/other/init.lua", empty)
	w.write("project/other/plugin.json", `{"name": "p", "capabilities": ["exec"]}`)
	w.installAsks("other", "exec")
}

func TestAnInstalledPluginIsPinned(t *testing.T) {
	w := newWorld(t)
	w.write("project/p.lua", empty)
	w.installAsks("p.lua", "")
	w.write(userPlugins+"p.lua", empty+"-- edited")
	w.expect("", "have changed since it was installed")

	_, err := w.install("p.lua")
	w.refused(err, "holds changes that are kept nowhere else")
	_, _, err = install.Remove(w.config(true), "p", false)
	w.refused(err, "add --force")

	w.installAsks(w.path(userPlugins+"p.lua"), "")
	w.write(userPlugins+"p.lua", empty+"-- edited again")
	w.expect("p[]", "")
	_, _, err = install.Remove(w.config(true), "p", true)
	w.must(err)
	w.expect("", "")
}

func TestAProjectsPluginIsGrantedWhereItLies(t *testing.T) {
	w := newWorld(t)
	w.write("project/.smith/plugins/p/init.lua", empty)
	w.write("project/.smith/plugins/p/plugin.json", `{"capabilities": ["exec"]}`)
	w.expect("", "it asks for exec")
	w.installAsks(".smith/plugins/p", "exec")
	w.expect("p[exec]", "")
	if got, _ := w.discover(false); got != "" {
		t.Errorf("it is loaded without trust: %s", got)
	}
	if _, deleted, err := install.Remove(w.config(true), "p", true); deleted || err != nil {
		t.Errorf("deleted: %v, %v", deleted, err)
	}
	w.expect("", "it asks for exec")
}

func TestInstallFromGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	w := newWorld(t)
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
		cmd.Dir, cmd.Env = w.path("kit.git"), []string{"HOME=" + w.path("home")}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return strings.TrimSpace(string(out))
	}
	w.write("kit.git/init.lua", empty)
	git("init")
	git("add", ".")
	git("commit", "-m", "first")
	first := git("rev-parse", "HEAD")
	w.write("kit.git/plugin.json", `{"capabilities": ["env"]}`)
	git("add", ".")
	git("commit", "-m", "second")

	url := "file://" + w.path("kit.git")
	w.installAsks(url, "env")
	w.expect("kit[env]", "")
	w.installAsks(url+"#"+first[:10], "")
	found, err := install.List(w.config(true))
	if err != nil || found[0].Record.Commit != first || len(found[0].Capabilities) > 0 {
		t.Errorf("got %+v, %v", found[0].Record, err)
	}
	for source, part := range map[string]string{url + "#absent": "cannot fetch", url + "/absent": "cannot fetch", url + "#--orphan": "not a branch"} {
		_, err := w.install(source)
		w.refused(err, part)
	}
	w.expect("kit[]", "")
}

func TestInstallRefusesWhatCannotRun(t *testing.T) {
	w := newWorld(t)
	w.write("project/typo.lua", "return function(")
	w.write("project/tools.lua", empty)
	for source, part := range map[string]string{"typo.lua": "typo.lua:1: syntax error", "tools.lua": "built-in", "README": "is not a plugin"} {
		_, err := w.install(source)
		w.refused(err, part)
	}
	w.expect("", "")
}

func TestCachesMissWhenStaleOrDamaged(t *testing.T) {
	w := newWorld(t)
	cache := func() api.Cache {
		plugins, err := install.Discover(w.config(true), install.Options{})
		w.must(err)
		return plugins[0].Cache
	}
	hit := func() bool {
		got, found := cache().Get()
		return found && string(got) == "kept"
	}
	fill := func() { cache().Put([]byte("kept")) }
	w.write(userPlugins+"p.lua", empty)
	if fill(); !hit() {
		t.Fatal("a fresh entry missed")
	}
	if w.write(userPlugins+"p.lua", empty+"-- edited"); hit() {
		t.Error("an entry for other code hit")
	}
	fill()
	files, _ := filepath.Glob(w.path("home/.cache/smith/plugins/*"))
	if len(files) != 1 {
		t.Fatalf("the cache holds %v", files)
	}
	data, err := os.ReadFile(files[0])
	w.must(err)
	for i := range data {
		damaged := slices.Clone(data)
		damaged[i] ^= 2
		for _, content := range [][]byte{damaged, data[:i]} {
			w.must(os.WriteFile(files[0], content, 0o600))
			if _, found := cache().Get(); found {
				t.Fatalf("damage at byte %d went unseen", i)
			}
		}
	}
}

func TestAPackedPluginKeepsItsNameAndHash(t *testing.T) {
	w := newWorld(t)
	w.write("one.lua", empty)
	w.write("two.wasm", "\x00asm\xff")
	w.write("three/init.lua", "\uFEFF-- a\r\n"+empty)
	w.write("three/deep/part.lua", "return 1")
	w.write("four/plugin.wasm", "\x00asm\xff")
	w.write("four/plugin.json", `{"name": "other", "capabilities": ["ui"]}`)
	for _, name := range []string{"one.lua", "two.wasm", "three", "four"} {
		original, err := install.Read(w.path(name))
		w.must(err)
		data, err := original.Pack()
		w.must(err)
		got, err := install.Unpack(data, t.TempDir())
		if w.must(err); got.Name != original.Name || got.Hash != original.Hash {
			t.Errorf("%s came back as %s %s", name, got.Name, got.Hash)
		}
		if _, err := install.Discover(w.config(true), install.Options{Paths: []string{got.Path}, Approved: []string{got.Hash}}); err != nil {
			t.Error(err)
		}
	}
	for name, file := range map[string]string{"..": "init.lua", "p": "../../out.lua", "q": w.path("out.lua"), "r": "run.sh"} {
		data, err := api.Marshal(map[string]any{"Name": name, "Files": map[string]any{"init.lua": empty, file: empty}})
		w.must(err)
		if _, err := install.Unpack(data, w.path("into")); err == nil {
			t.Errorf("%s with %s was unpacked", name, file)
		}
	}
}
