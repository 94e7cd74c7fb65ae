package app

import (
	"smith.example/smith/internal/compat/pi/piimport"
)

// ImportPiSetup adds the settings, models, MCP servers, skills, prompts and themes
// in Pi's directory, or by default the user's, to smith's configuration. It replaces
// nothing. Before it copies any key it asks mayCopyKeys, once, naming what they belong to.
func ImportPiSetup(o Options, dir string, mayCopyKeys func(holders []string) bool) ([]piimport.Item, error) {
	o.Trust = new(false)
	e, err := Load(o)
	if err != nil {
		return nil, err
	}
	return piimport.Setup(e.Config, dir, mayCopyKeys, e.HasProvider)
}

// HasProvider reads models.json again, since an import may have added to it.
func (e *Env) HasProvider(name string) bool {
	o := e.Options
	if o.Models.Provider != nil || o.Models.Registry != nil {
		return true
	}
	providers, err := OpenProviders(o)
	if err == nil {
		_, err = providers.KeyStatus(name)
	}
	return err == nil
}
