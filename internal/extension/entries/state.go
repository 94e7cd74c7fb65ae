package entries

import (
	"cmp"
	"fmt"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// StateSpec declares a key of a plugin's state.
type StateSpec struct {
	Name    string             `json:"name"`
	Scope   session.StateScope `json:"scope,omitempty" type:"\"session\"|\"branch\"|\"work\"" doc:"The latest value wins (the default); it rewinds with history; or it ends with the prompt or command."`
	Fork    session.ForkPolicy `json:"fork,omitempty" type:"\"as-of\"|\"current\"|\"fresh\"" doc:"A fork gets the value at its entry (the default), the value now, or nothing."`
	Version int                `json:"version,omitzero" doc:"The version of the value's shape."`
	Migrate api.Func           `json:"migrate,omitzero" type:"fun(value: any, version: integer, ctx: smith.Context): any" doc:"Converts a value from an older version, when it is first read."`
}

func stateEntries() []api.Entry {
	const scope = `scope? "session"|"branch"|"work"`
	return append([]api.Entry{
		{
			Name: "state.declare", Params: []string{"key"}, Untrusted: api.Open, Phase: api.Registers,
			Func: declareState,
			Doc:  "Gives a key of state its scope, fork policy and version. A key works without this.",
		},
		{
			Name: "state.get", Params: []string{"name", scope}, Untrusted: api.Open, Func: getState,
			Doc: "Returns a value of this plugin's state, or nil.",
		},
		{
			Name: "state.set", Untrusted: api.Open, Params: []string{"name", "value?", scope}, Func: setState,
			Doc: "Sets a value; nil deletes it. It is committed with the result of the work, and rolled back if the " +
				"handler fails.",
		},
	}, storageEntries()...)
}

func checkScope(scope session.StateScope) error {
	return api.CheckOneOf("scope", scope, session.SessionScope, session.BranchScope, session.WorkScope)
}

func declareState(c *api.Call, spec StateSpec) error {
	if err := api.CheckOneOf("fork policy", spec.Fork, session.AsOf, session.Current, session.Fresh); err != nil {
		return err
	}
	if err := checkScope(spec.Scope); err != nil {
		return err
	}
	stateKind(c.Plugin).Add(c, spec.Name, spec)
	return nil
}

func stateKey(c *api.Call, name string, scope session.StateScope) (session.StateKey, StateSpec, error) {
	spec := stateKind(c.Plugin).Find(registryOf(c), name)
	key := session.StateKey{
		Plugin: c.Plugin.Name,
		Scope:  cmp.Or(scope, spec.Scope, session.SessionScope),
		Name:   api.ValidText(name),
	}
	if len(name) > limits.NameBytes {
		return key, spec, fmt.Errorf("a key's name is at most %d bytes", limits.NameBytes)
	}
	return key, spec, checkScope(scope)
}

func getState(c *api.Call, name string, scope session.StateScope) (value any, err error) {
	key, spec, err := stateKey(c, name, scope)
	if err != nil {
		return nil, err
	}
	stored, found := c.Scope.Get(key)
	if !found {
		return nil, nil
	}
	if err := api.Unmarshal(stored.Data, &value); err != nil || stored.Version == spec.Version {
		return value, err
	}
	if stored.Version > spec.Version || !spec.Migrate.Given() {
		return nil, fmt.Errorf("%q was saved as version %d, and the plugin cannot migrate that to version %d",
			name, stored.Version, spec.Version)
	}
	child, err := extension.NestedCall(c)
	if err != nil {
		return nil, err
	}
	var migrated any
	if err := spec.Migrate.Call(child, &migrated, value, stored.Version); err != nil {
		return nil, fmt.Errorf("migrating %q: %w", name, err)
	}
	return migrated, setState(c, name, migrated, scope)
}

func setState(c *api.Call, name string, value any, scope session.StateScope) error {
	key, spec, err := stateKey(c, name, scope)
	if err != nil {
		return err
	}
	if err := api.CheckData(value); err != nil {
		return err
	}
	stored := session.StateValue{Version: spec.Version, Fork: spec.Fork}
	if value != nil {
		if stored.Data, err = api.Marshal(value); err != nil {
			return err
		}
	}
	return c.Scope.Set(key, stored)
}

func stateKind(p *api.Plugin) extension.Kind[StateSpec] {
	return extension.Kind[StateSpec]("state of " + p.Name)
}
