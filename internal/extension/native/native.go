// Package native is the engine of Go plugins. It makes, for a [plugin.Plugin],
// the same calls to the API that a plugin in any other language would.
package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/plugin"
)

// New wraps a Go plugin for one generation.
func New(p plugin.Plugin) *api.Plugin {
	info := p.Info()
	var grants []string
	for _, capability := range slices.Sorted(maps.Keys(api.Capabilities())) {
		grants = append(grants, string(capability))
	}
	return &api.Plugin{
		Name: cmp.Or(info.Name, "unnamed"), Source: "Go", Tier: api.User, Hash: info.Version,
		Grants: grants, Required: true, Engine: &engine{plugin: p}, Cache: api.NoCache{},
	}
}

// function is what a handle stands for. Its args lack the context.
type function func(ctx context.Context, c *call, args []any) (any, error)

type engine struct {
	plugin    plugin.Plugin
	functions api.Handles[function]
}

// Call stops waiting for a function that keeps running after an abort, since a goroutine cannot be stopped. Its scope
// then stops working, and its effects stay unknown.
func (e *engine) Call(c *api.Call, handle api.Handle, args []any) (any, error) {
	var value any
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = e.run(c, handle, args)
	}()
	select {
	case <-done:
		return value, err
	case <-c.Ctx.Done():
	}
	select {
	case <-done:
		return value, err
	case <-time.After(limits.PluginAnswerGrace):
		return nil, c.Ctx.Err()
	}
}

// run treats a function's error as an expected failure, and its panic as a bug in the plugin.
func (e *engine) run(c *api.Call, handle api.Handle, args []any) (value any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			value, err = nil, fmt.Errorf("panic: %v", cause)
		}
	}()
	last := len(args) - 1
	value, err = e.functions.Get(handle)(c.Ctx, &call{c.Scope, e, c, args[last].(api.Context)}, args[:last])
	switch {
	case err == nil:
		return e.toTree(value), nil
	case c.Ctx.Err() != nil:
		return nil, c.Ctx.Err()
	}
	return nil, &api.Failure{Message: err.Error()}
}

func (e *engine) Release(handle api.Handle) { e.functions.Release(handle) }
func (e *engine) Close()                    {}

// toTree is [api.Encode] for a value that may hold any Go value, functions included.
func (e *engine) toTree(value any) any {
	switch value := value.(type) {
	case plugin.Tool:
		return e.tool(value)
	case plugin.Hook:
		return e.hook(value)
	}
	switch tree := api.Encode(value).(type) {
	case map[string]any:
		if tree == nil {
			return nil
		}
		table := make(map[string]any, len(tree))
		for key, item := range tree {
			table[key] = e.toTree(item)
		}
		return table
	case []any:
		return api.Collect(tree, e.toTree)
	default:
		if f := reflect.ValueOf(tree); f.Kind() == reflect.Func {
			return e.callback(f)
		}
		return tree
	}
}

// callback returns a handle for f, or nil if f is nil. f takes a context, a
// [plugin.Call] and the callback's arguments. It returns an error, after any value.
func (e *engine) callback(f reflect.Value) any {
	if f.IsNil() {
		return nil
	}
	return e.functions.Issue(func(ctx context.Context, c *call, args []any) (value any, err error) {
		in := []reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(c)}
		for _, arg := range args[:min(len(args), f.Type().NumIn()-len(in))] {
			into := reflect.New(f.Type().In(len(in)))
			if err := api.DecodeLeniently(arg, into.Interface()); err != nil {
				return nil, err
			}
			in = append(in, into.Elem())
		}
		out := f.Call(in)
		if len(out) > 1 {
			value = out[0].Interface()
		}
		err, _ = out[len(out)-1].Interface().(error)
		return value, err
	})
}

// call implements [plugin.Call].
type call struct {
	plugin.Scope
	engine  *engine
	call    *api.Call
	context api.Context
}

func (c *call) Invoke(entry string, result any, args ...any) error {
	var trees []any
	if strings.HasPrefix(entry, "ctx.") {
		trees = append(trees, c.context)
	}
	for _, arg := range args {
		trees = append(trees, c.engine.toTree(arg))
	}
	value, err := c.call.Invoke(entry, trees)
	if err != nil || result == nil {
		return err
	}
	if fresh, ok := value.(api.Context); ok {
		into, ok := result.(*plugin.Call)
		if !ok {
			return errors.New(entry + " returns a plugin.Call")
		}
		*into = &call{c.Scope, c.engine, c.call, fresh}
		return nil
	}
	return api.DecodeLeniently(value, result)
}
