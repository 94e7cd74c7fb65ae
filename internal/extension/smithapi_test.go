package extension_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/plugin/smithapi"
)

// typedPlugin has one command, /go, which uses the typed API.
type typedPlugin func(api smithapi.API) (string, error)

func (typedPlugin) Info() plugin.Info { return plugin.Info{Name: "typed"} }

func (p typedPlugin) Commands() []plugin.Command {
	return []plugin.Command{{Name: "go", Run: func(_ context.Context, call plugin.Call, _ string) (string, error) {
		return p(smithapi.For(call))
	}}}
}

func TestTypedAPIPassesValuesBothWays(t *testing.T) {
	t.Parallel()
	type count struct {
		Words int `json:"words"`
	}
	newRig(t, "").with(typedPlugin(func(api smithapi.API) (string, error) {
		_, writeErr := api.FSWrite("a.txt", []byte("one \xff"), smithapi.WriteOptions{Expect: new("")})
		data, readErr := api.FSRead("a.txt")
		info, statErr := api.FSStat("a.txt")
		var stored count
		stateErr := errors.Join(api.StateSet("count", count{2}, ""), api.StateGet("count", "", &stored))
		answer, askErr := api.UIConfirm(smithapi.Question{Title: "Sure?"}, "")
		_, missing := api.FSRead("b.txt")
		return fmt.Sprintf("%q %s %d %v %v; %v", data, info.Type, info.Size, stored, answer, missing),
			errors.Join(writeErr, readErr, statErr, stateErr, askErr)
	})).open().Expect("/go", `"one \xff" file 5 {2} <nil>; b.txt does not exist`)
}

func TestTypedAPITakesCallbacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").with(typedPlugin(func(api smithapi.API) (string, error) {
		var output strings.Builder
		_, execErr := api.Exec([]string{"echo", "hi"}, smithapi.ExecOptions{
			OnOutput: func(_ context.Context, _ plugin.Call, data, stream string) error {
				output.WriteString(stream + " " + data)
				return nil
			},
		})
		commandErr := api.RegisterCommand(smithapi.CommandSpec{
			Name: "refuse",
			Handler: func(_ context.Context, _ plugin.Call, args string) (string, error) {
				return "", errors.New("no " + args)
			},
		})
		providerErr := api.RegisterProvider(smithapi.ProviderSpec{
			Name:   "parrot",
			Models: []smithapi.ModelSpec{{ID: "m"}},
			Stream: func(_ context.Context, call plugin.Call,
				request smithapi.ProviderRequest) (*smithapi.ProviderReply, error) {
				return nil, smithapi.For(call).Emit("you said "+request.Messages[0].Text(), llm.Text)
			},
		})
		hookErr := api.On(plugin.On(plugin.Input,
			func(_ context.Context, _ plugin.Call, event plugin.InputEvent) (*plugin.InputAnswer, error) {
				return &plugin.InputAnswer{Text: new(strings.ToUpper(event.Text))}, nil
			}))
		return output.String(), errors.Join(execErr, commandErr, providerErr, hookErr, api.SetModel("parrot/m"))
	})).open()
	r.Expect("/go", "stdout hi")
	r.Expect("/refuse thanks", "failed: no thanks")
	r.Expect("hello", "you said HELLO")
}

func TestTypedAPIActsOnTheSessionThatACommandSwitchesTo(t *testing.T) {
	t.Parallel()
	r := newRig(t, "").with(typedPlugin(func(api smithapi.API) (string, error) {
		next, err := api.NewSession(smithapi.SwitchOptions{})
		if err != nil {
			return "", err
		}
		return "", smithapi.For(next).SetSessionName("typed")
	})).open()
	r.Expect("/go")
	r.Follow()
	check.InOrder(t, r.Snapshot().Info.Name, "typed")
}

// Each method that returns a value is called with zero arguments. It may refuse
// them, but the generated types must fit the table's in both directions.
func TestTypedAPIMatchesTheTable(t *testing.T) {
	t.Parallel()
	r := newRig(t, "say hi").with(typedPlugin(func(api smithapi.API) (string, error) {
		succeeded := 0
		for method, fn := range reflect.ValueOf(api).Methods() {
			switch method.Name {
			case "NewSession", "Fork", "Reload", "AgentRun": // they would end or outlast the command
				continue
			}
			if fn.Type().NumOut() == 1 {
				continue
			}
			var args []reflect.Value
			for in := range fn.Type().Ins() {
				args = append(args, reflect.Zero(in))
			}
			err, _ := fn.Call(args)[1].Interface().(error)
			if err == nil {
				succeeded++
			} else if text := err.Error(); strings.Contains(text, "want ") || strings.Contains(text, "unknown field") {
				t.Errorf("%s: %v", method.Name, err)
			}
		}
		if succeeded < 30 {
			return "", fmt.Errorf("only %d methods worked", succeeded)
		}
		return "", nil
	})).open()
	r.Expect("hello", "hi")
	r.Expect("/go")
}
