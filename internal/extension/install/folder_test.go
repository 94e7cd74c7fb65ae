package install_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/testing/check"
)

func TestWhatTheFirstVersionInstalledKeepsItsGrants(t *testing.T) {
	f := newFixture(t)
	f.write(userPlugins+"p/init.lua", empty)
	f.write(userPlugins+"p/plugin.json", `{"capabilities": ["exec"]}`)
	f.write(userPlugins+"../plugins.json", `{"p": {"source": "/src/p", "grants": ["exec"],
		"hash": "8520e19cf24b8c66a4d8dbabafb77e0b7c3222ee3f56ea0994ef5978acf1fb9d"}}`)
	f.expect("p[exec]", "")
	f.write(userPlugins+"p/README.md", "That version's hash did not cover this.")
	f.expect("p[exec]", "")
	f.write(userPlugins+"p/init.lua", empty+"-- edited")
	f.expect("", "have changed since it was installed")
}

func TestOnlyWhatIsWithinTheFolderIsKept(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"secret", "p/data/words", "p/target/CACHEDIR.TAG", "p/.git/HEAD", "p/.env"} {
		f.write("project/"+name, name)
	}
	f.write("project/p/init.lua", empty)
	check.NoError(f, os.Symlink("../secret", f.path("project/p/outside")))
	check.NoError(f, os.Symlink("data/words", f.path("project/p/inside")))
	p, err := install.Read(f.path("project/p"))
	check.NoError(f, err)
	f.installAsks("p", "")
	f.expect("p[]", "")
	entries, err := os.ReadDir(f.path(userPlugins + "p"))
	if got := fmt.Sprint(p.LeftOut, entries, err); got != "[.env outside target] [d data/ - init.lua - inside] <nil>" {
		t.Errorf("got %s", got)
	}
	f.write(userPlugins+"p/data/words", "other")
	f.expect("", "have changed since it was installed")
}

func TestSkillsOfAWASMPluginNeedControl(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"plugin.wasm", "skills/a/SKILL.md", "prompts/b.md", "themes/c.json"} {
		f.write("p/"+name, "")
	}
	for asked, want := range map[string]string{"ui": "themes", "control": "prompts skills themes"} {
		f.write("p/plugin.json", `{"capabilities": ["`+asked+`"]}`)
		p, err := install.Read(f.path("p"))
		if check.NoError(f, err); strings.Join(p.ResourceKinds(), " ") != want {
			t.Errorf("with %s it adds %v", asked, p.ResourceKinds())
		}
	}
}

func TestAPinnedGuardThatIsMissingStopsSmith(t *testing.T) {
	f := newFixture(t)
	const pin = `{%q: {"source": "file:///absent", "commit": "%040d", "hash": "%064d", "guards": true}}`
	for name, part := range map[string]string{"gate": "run `smith plugin install`", "../gate": "delete the entry"} {
		f.write("project/.smith/plugins.json", fmt.Sprintf(pin, name, 1, 1))
		_, err := install.Discover(f.config(true), install.Options{})
		check.ErrorContains(f, err, part)
		_, err = install.Discover(f.config(false), install.Options{})
		check.NoError(f, err)
	}
}
