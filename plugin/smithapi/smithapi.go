// Package smithapi is the plugin API with Go types. It has a method for each function
// in the reference, docs/reference/plugin-api.md, and is generated from the same table.
//
// A plugin's function wraps the call that it is given:
//
//	data, err := smithapi.For(call).FSRead("go.mod")
//
// A method is named after its function: FSRead is smith.fs.read, and Compact is
// ctx.compact. Pass the zero value to leave out an optional argument. Where a
// function returns a value of any type, its method fills a pointer, as json.Unmarshal does.
//
// A callback gets a [plugin.Call] of its own, and must use that one.
package smithapi

import (
	"reflect"

	"smith.example/smith/plugin"
)

// API is the plugin API for one call. It stops working when that call returns.
type API struct{ call plugin.Call }

// For returns the API for a call.
func For(call plugin.Call) API { return API{call} }

// On calls smith.on, to add a hook while the session runs.
func (a API) On(hook plugin.Hook) error { return a.call.Invoke("on", nil, hook.Event, hook) }

// optional turns a zero value into an absent argument.
func optional[T any](value T) any {
	if reflect.ValueOf(&value).Elem().IsZero() {
		return nil
	}
	return value
}

// Subscribe is [API.On], and returns an id for [API.Off].
func (a API) Subscribe(hook plugin.Hook) (id int, err error) {
	err = a.call.Invoke("on", &id, hook.Event, hook)
	return id, err
}
