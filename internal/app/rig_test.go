package app_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/plugin"
)

func TestMain(m *testing.M) {
	app.RunHelper()
	os.Exit(m.Run())
}

type rig struct{ *testrig.Rig }

// newRig offers tools to the model, and retries without delay.
func newRig(t *testing.T, script string, tools ...plugin.Tool) *rig {
	t.Helper()
	r := &rig{testrig.New(t, script)}
	r.Options.Plugins.Tools = tools
	r.Options.Settings = map[string]any{"retry": map[string]any{"baseDelayMs": 1}}
	return r
}

func goTool(name string, readOnly bool, execute func(context.Context, plugin.Call) (string, error)) plugin.Tool {
	return plugin.Tool{
		Name: name, Description: name, Parameters: json.RawMessage(`{"type":"object"}`), ReadOnly: readOnly,
		Execute: func(ctx context.Context, call plugin.Call, _ json.RawMessage) (plugin.Result, error) {
			text, err := execute(ctx, call)
			return plugin.Text(text), err
		},
	}
}

// stuckTool says when it has started, and runs until it is stopped.
func stuckTool(name string, started chan<- struct{}) plugin.Tool {
	return goTool(name, false, func(ctx context.Context, _ plugin.Call) (string, error) {
		started <- struct{}{}
		<-ctx.Done()
		return "", ctx.Err()
	})
}
