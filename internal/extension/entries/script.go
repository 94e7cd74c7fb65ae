package entries

import (
	"fmt"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
)

// Script is untrusted Lua.
type Script struct {
	Source   string   `json:"source" shorthand:"true" doc:"A chunk. It gets the input as ..., and of the global smith only the functions that compute, such as smith.json."`
	Input    any      `json:"input,omitempty"`
	Print    api.Func `json:"print,omitzero" type:"fun(line: string, ctx: smith.Context)" doc:"Gets what it prints."`
	CallTool api.Func `json:"call_tool,omitzero" type:"fun(name: string, args: any, ctx: smith.Context): any, string?" doc:"Handles its calls of smith.call_tool."`
}

func scriptEntries() []api.Entry {
	return []api.Entry{{
		Name: "run_script", Params: []string{"script"}, Fails: true, Func: runScript,
		Doc: "Runs Lua in a confined process of its own, within the limits of a user's plugin and with no " +
			"capability. Returns the chunk's value.",
	}}
}

// scriptMain is the plugin that a script runs in. The script has to be loaded by
// a call, since only a call has a value.
const scriptMain = `return function(api)
  smith = api
  api.on("", function(source, input)
    local chunk, problem = load(source, "script")
    if not chunk then return nil, problem end
    return (chunk(input))
  end)
end`

// scriptHost is all of smith that a script can reach.
type scriptHost struct {
	api.Host
	script *Script
	owner  *api.Call
	main   api.Handle
	calls  int
}

func runScript(c *api.Call, script Script) (any, error) {
	if len(script.Source) > limits.ScriptBytes {
		return nil, fmt.Errorf("the script has %d bytes, and the limit is %d", len(script.Source), limits.ScriptBytes)
	}
	if err := api.CheckData(script.Input); err != nil {
		return nil, err
	}
	engine := extension.Of(c).Options.Confine(c.Config, scriptMain)
	defer engine.Close()
	host := &scriptHost{script: &script, owner: c}
	inner := &api.Call{
		Ctx:    c.Ctx,
		Plugin: &api.Plugin{Name: "script", Tier: api.Untrusted},
		Budget: &api.Budget{},
		Host:   host,
	}
	if c.Plugin.Tier != api.BuiltIn { // or a loop of scripts would never be stopped
		inner.Budget = c.Budget
	}
	if err := engine.Load(inner); err != nil {
		return nil, err
	}
	value, err := engine.Call(inner, host.main, []any{script.Source, script.Input})
	if err != nil {
		return nil, err
	}
	return value, api.CheckData(value)
}

// Invoke implements [api.Host].
func (h *scriptHost) Invoke(_ *api.Call, entry string, args []any) (value any, err error) {
	args = append(args, nil, nil) // for those that were left out
	if entry == "on" && h.main == 0 {
		h.main, _ = args[1].(api.Handle)
		return nil, nil
	}
	if err := api.CheckData(args); err != nil {
		return nil, err
	}
	switch {
	case entry == "log" && h.script.Print.Given():
		return nil, h.script.Print.Call(h.owner, nil, args[0])
	case entry == "call_tool" && h.script.CallTool.Given():
		h.calls++
		if h.calls > limits.ScriptCalls {
			return nil, fmt.Errorf("a script can call tools %d times at most", limits.ScriptCalls)
		}
		err = h.script.CallTool.Call(h.owner, &value, args[0], args[1])
		return value, err
	}
	return nil, fmt.Errorf("a script cannot use smith.%s", entry)
}
