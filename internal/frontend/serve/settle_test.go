package serve_test

import (
	"testing"

	"smith.example/smith"
	"smith.example/smith/internal/testing/testrig"
)

func TestAServedPromptEndsOnlyAfterAPluginsPrompt(t *testing.T) {
	t.Parallel()
	r := newRig(t, testrig.LateScript, func(o *smith.Options) { o.Plugins.Paths = []string{testrig.LatePlugin(t)} })
	r.say(r.attach("main"), "go", "second")
}
