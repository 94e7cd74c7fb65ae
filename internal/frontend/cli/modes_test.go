package cli

import (
	"os"
	"path/filepath"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/session"
)

func TestAnotherProjectCannotSupplyTheFilesThatFlagsName(t *testing.T) {
	first, err := filepath.EvalSymlinks(t.TempDir())
	check.NoError(t, err)
	other := t.TempDir()
	for _, dir := range []string{first, other} {
		check.NoError(t, os.WriteFile(filepath.Join(dir, "prompt.md"), []byte(dir), 0o600))
	}
	t.Chdir(first)
	in := &invocation{options: app.Options{Env: []string{"HOME=" + t.TempDir(), "SMITH_CONFIG_DIR=agent"}}}
	in.options.Plugins.SystemPrompt = "prompt.md"
	in.options.Plugins.AppendSystemPrompt = []string{"Be brief.", "prompt.md"}

	check.NoError(t, in.enterProject(session.Info{Dir: other, Path: filepath.Join(other, "s.smith")}))

	c, err := in.quietConfig()
	check.NoError(t, err)
	prompt := filepath.Join(first, "prompt.md")
	check.Equal(t, c.ConfigDir, filepath.Join(first, "agent"))
	check.Equal(t, in.options.Plugins.SystemPrompt, prompt)
	check.DeepEqual(t, in.options.Plugins.AppendSystemPrompt, []string{"Be brief.", prompt})
}
