package entries

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/schema"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

const (
	interfaceKind      extension.Kind[*published]      = "interface"
	implementationKind extension.Kind[*implementation] = "implementation"
)

// ImplementationSpec implements an interface, which need not be published yet.
type ImplementationSpec struct {
	Interface string              `json:"interface" doc:"The interface's name."`
	Version   int                 `json:"version" doc:"The interface's version."`
	Name      string              `json:"name" doc:"What callers choose it by. Another implementation's name replaces that one."`
	Methods   map[string]api.Func `json:"methods" type:"table<string, fun(params: any, ctx: smith.Context): any>" doc:"A function for each method."`
}

// ImplementationInfo describes an implementation.
type ImplementationInfo struct {
	Name string `json:"name"`
	session.Provenance
}

type published struct {
	plugin.Interface
	owner   *api.Plugin
	methods map[string]method
}

type method struct{ params, result *schema.Schema }

type implementation struct {
	ImplementationSpec
	owner *api.Plugin
}

func interfaceEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "interfaces.publish", Params: []string{"interface"}, Untrusted: api.Open, Phase: api.Registers,
			Func: publish,
			Doc:  "Publishes a named, versioned interface.",
		},
		{
			Name: "interfaces.implement", Params: []string{"implementation"}, Untrusted: api.History,
			Phase: api.Registers,
			Doc:   "Implements an interface, whichever plugin loads first.",
			Func: func(c *api.Call, spec ImplementationSpec) {
				implementationKind.Add(c, fmt.Sprintf("%s/%d:%s", spec.Interface, spec.Version, spec.Name),
					&implementation{spec, c.Plugin})
			},
		},
		{
			Name: "interfaces.list", Params: []string{"interface"}, Untrusted: api.Tools, Func: listImplementations,
			Doc: "Lists the implementations that match an interface.",
		},
		{
			Name: "interfaces.call", Params: []string{"interface", "implementation", "method", "params?"},
			Untrusted: api.Tools, Fails: true, Func: callImplementation,
			Doc: "Calls a method, and checks its argument and result. It is limited to this plugin's capabilities.",
		},
	}
}

func publish(c *api.Call, spec plugin.Interface) error {
	if taken := interfaceKind.Find(registryOf(c), spec.Name); taken != nil && taken.owner != c.Plugin {
		return fmt.Errorf("plugin %s has already published %q", taken.owner.Name, spec.Name)
	}
	read := func(text json.RawMessage) (*schema.Schema, error) {
		tree, err := api.ParseObject(string(text))
		if err != nil {
			return nil, err
		}
		return newSchema(c, tree)
	}
	contract := &published{spec, c.Plugin, map[string]method{}}
	for name, declared := range spec.Methods {
		params, paramsErr := read(declared.Params)
		result, resultErr := read(declared.Result)
		if err := errors.Join(paramsErr, resultErr); err != nil {
			return fmt.Errorf("method %s: %w", name, err)
		}
		contract.methods[name] = method{params, result}
	}
	interfaceKind.Add(c, spec.Name, contract)
	return nil
}

// checkFit says why an implementation cannot be used, if it cannot.
func (p *published) checkFit(spec *implementation) error {
	if spec.Version != p.Version {
		return fmt.Errorf("it implements version %d of %q, which is at version %d", spec.Version, p.Name, p.Version)
	}
	for _, name := range slices.Sorted(maps.Keys(p.methods)) {
		if !spec.Methods[name].Given() {
			return fmt.Errorf("its implementation of %q lacks the method %s", p.Name, name)
		}
	}
	return nil
}

// checkImplementations warns of those that do not fit their published interface.
func checkImplementations(g *extension.Generation) {
	for _, offered := range implementationKind.All(g.Registry) {
		if contract := interfaceKind.Find(g.Registry, offered.Interface); contract != nil {
			if err := contract.checkFit(offered); err != nil {
				g.Config().Warn("%v; that implementation is not used", api.Blame(offered.owner, err))
			}
		}
	}
}

func implementations(g *extension.Generation, name string) (contract *published, fitting []*implementation, err error) {
	contract = interfaceKind.Find(g.Registry, name)
	if contract == nil {
		return nil, nil, api.Unknown("published interface", name, interfaceKind.Names(g.Registry))
	}
	for _, offered := range implementationKind.All(g.Registry) {
		if offered.Interface == name && contract.checkFit(offered) == nil {
			fitting = append(fitting, offered)
		}
	}
	return contract, fitting, nil
}

func listImplementations(c *api.Call, name string) ([]ImplementationInfo, error) {
	_, fitting, err := implementations(extension.Of(c), name)
	return api.Collect(fitting,
		func(i *implementation) ImplementationInfo { return ImplementationInfo{i.Name, i.owner.Provenance()} }), err
}

func callImplementation(c *api.Call, name, chosen, method string, params any) (result any, err error) {
	contract, fitting, err := implementations(extension.Of(c), name)
	if err != nil {
		return nil, err
	}
	names := api.Collect(fitting, func(i *implementation) string { return i.Name })
	at := slices.Index(names, chosen)
	if at < 0 {
		return nil, api.Unknown(name+" implementation", chosen, names)
	}
	schemas, declared := contract.methods[method]
	if !declared {
		return nil, api.Unknown("method", method, slices.Sorted(maps.Keys(contract.methods)))
	}
	if params, err = schemas.params.Check(params); err != nil {
		return nil, fmt.Errorf("wrong argument for %s.%s: %w", name, method, err)
	}
	child, err := extension.NestedCall(c)
	if err != nil {
		return nil, err
	}
	rollback := c.Scope.Savepoint()
	if err := fitting[at].Methods[method].Call(child, &result, params); err != nil {
		return nil, err
	}
	if result, err = schemas.result.Check(result); err != nil {
		rollback()
		return nil, api.Blame(fitting[at].owner, fmt.Errorf("wrong result from %s.%s: %w", name, method, err))
	}
	return result, nil
}
