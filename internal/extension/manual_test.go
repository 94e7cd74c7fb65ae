package extension_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testdocs"
	"smith.example/smith/session"
)

func TestTheManualHasEverySlashCommand(t *testing.T) {
	page := check.ReadFile(t, filepath.Join(testdocs.Root(), "docs", "commands.md"))
	commands := newRig(t, "").open().query(session.PluginQuery{Commands: true}).Commands
	if len(commands) == 0 {
		t.Fatal("the session lists no commands")
	}
	for _, command := range commands {
		if !regexp.MustCompile("(?m)^\\|[^|]*`/" + command.Name + "[ `]").MatchString(page) {
			t.Errorf("docs/commands.md has no row for /%s", command.Name)
		}
	}
}
