package extension

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"smith.example/smith/internal/extension/api"
)

// InterfaceSpec describes a contract that other plugins can implement.
type InterfaceSpec struct {
	Name        string                `json:"name"`
	Version     int                   `json:"version" doc:"Only implementations of this version are used."`
	Description string                `json:"description,omitempty"`
	Methods     map[string]MethodSpec `json:"methods" doc:"The methods by name."`
}

// MethodSpec gives a method's JSON Schemas. An absent one allows any data.
type MethodSpec struct {
	Params map[string]any `json:"params,omitempty" doc:"The schema of its argument."`
	Result map[string]any `json:"result,omitempty" doc:"The schema of its result."`
}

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
	Provenance
}

type published struct {
	InterfaceSpec
	methods map[string][2]*schema // of params and of the result
}

func interfaceEntries() []api.Entry {
	return []api.Entry{
		{Name: "interfaces.publish", Doc: "Publishes a named, versioned interface.", Params: []string{"interface"}, Phase: api.Registers, Func: publish},
		{
			Name: "interfaces.implement", Doc: "Implements an interface, whichever plugin loads first.", Params: []string{"implementation"}, Phase: api.Registers,
			Func: func(c *api.Call, spec ImplementationSpec) {
				c.Host.Register(c, implementationKind, fmt.Sprintf("%s/%d:%s", spec.Interface, spec.Version, spec.Name), &spec)
			},
		},
		{Name: "interfaces.list", Doc: "Lists the implementations that fit an interface.", Params: []string{"interface"}, Func: listImplementations},
		{
			Name: "interfaces.call", Params: []string{"interface", "implementation", "method", "params?"}, Fails: true, Func: callImplementation,
			Doc: "Calls a method, and checks its argument and result. It can do nothing that this plugin was not granted.",
		},
	}
}

func publish(c *api.Call, spec InterfaceSpec) error {
	if _, owner := lookup[published](of(c), interfaceKind, spec.Name); owner != nil && owner != c.Plugin {
		return fmt.Errorf("plugin %s has already published %q", owner.Name, spec.Name)
	}
	contract := &published{spec, map[string][2]*schema{}}
	for name, method := range spec.Methods {
		params, paramsErr := newSchema(c, method.Params)
		result, resultErr := newSchema(c, method.Result)
		if err := errors.Join(paramsErr, resultErr); err != nil {
			return fmt.Errorf("method %s: %w", name, err)
		}
		contract.methods[name] = [2]*schema{params, result}
	}
	c.Host.Register(c, interfaceKind, spec.Name, contract)
	return nil
}

// misfit says why an implementation cannot be used, if it cannot.
func (p *published) misfit(spec *ImplementationSpec) error {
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
func (g *generation) checkImplementations() {
	for _, item := range g.Registered(implementationKind) {
		spec := item.Value.(*ImplementationSpec)
		if contract, _ := lookup[published](g, interfaceKind, spec.Interface); contract != nil {
			if err := contract.misfit(spec); err != nil {
				g.surroundings.Config.Warn("%v; that implementation is not used", blame(item.Plugin, err))
			}
		}
	}
}

func (g *generation) implementations(name string) (contract *published, fitting []api.Registered, err error) {
	if contract, _ = lookup[published](g, interfaceKind, name); contract == nil {
		return nil, nil, unknown("published interface", name, g.names(interfaceKind))
	}
	for _, item := range g.Registered(implementationKind) {
		if spec := item.Value.(*ImplementationSpec); spec.Interface == name && contract.misfit(spec) == nil {
			fitting = append(fitting, api.Registered{Plugin: item.Plugin, Name: spec.Name, Value: spec})
		}
	}
	return contract, fitting, nil
}

func listImplementations(c *api.Call, name string) ([]ImplementationInfo, error) {
	_, fitting, err := of(c).implementations(name)
	infos := make([]ImplementationInfo, len(fitting))
	for i, item := range fitting {
		infos[i] = ImplementationInfo{item.Name, provenance(item.Plugin)}
	}
	return infos, err
}

func callImplementation(c *api.Call, name, implementation, method string, params any) (result any, err error) {
	contract, fitting, err := of(c).implementations(name)
	if err != nil {
		return nil, err
	}
	at := slices.Index(namesOf(fitting), implementation)
	if at < 0 {
		return nil, unknown(name+" implementation", implementation, namesOf(fitting))
	}
	schemas, declared := contract.methods[method]
	if !declared {
		return nil, unknown("method", method, slices.Sorted(maps.Keys(contract.methods)))
	}
	if params, err = schemas[0].check(params); err != nil {
		return nil, fmt.Errorf("wrong argument for %s.%s: %w", name, method, err)
	}
	child, err := descend(c)
	if err != nil {
		return nil, err
	}
	rollback := c.Scope.Savepoint()
	if err := fitting[at].Value.(*ImplementationSpec).Methods[method].Call(child, &result, params); err != nil {
		return nil, err
	}
	if result, err = schemas[1].check(result); err != nil {
		rollback()
		return nil, blame(fitting[at].Plugin, fmt.Errorf("wrong result from %s.%s: %w", name, method, err))
	}
	return result, nil
}
