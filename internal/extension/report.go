package extension

import (
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/ui"
	"smith.example/smith/plugin"
)

// Report tells the user and the plugin_error handlers of a failure that does not stop the session. An abort does not
// count as one.
func Report(c *api.Call, p *api.Plugin, err error) {
	if c.Ctx.Err() == nil {
		c.Notify(ui.Notice{Text: api.Blame(p, err).Error(), Level: "error", Source: p.Source, Event: c.Event})
		RecordError(c, p, err)
	}
}

// RecordError is [Report] for a failure that the user is shown some other way.
func RecordError(c *api.Call, p *api.Plugin, err error) {
	if c.Ctx.Err() != nil {
		return
	}
	l := Of(c).loaded(p)
	l.lastError.Store(new(api.Blame(p, err).Error()))
	if c.Event != string(plugin.PluginError) {
		notify(c.Ctx, Of(c), plugin.PluginError, l.lifeEvent())
	}
}
