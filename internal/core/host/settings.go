package host

import (
	"fmt"

	"smith.example/smith/internal/core/agent"
	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/session"
)

// settings returns the settings in effect for a state, some of which it may not record yet.
func (h *Host) settings(state *kernel.State) session.Settings {
	h.mu.Lock()
	defer h.mu.Unlock()
	return kernel.Merge(kernel.Merge(h.config.Defaults, state.Settings), h.overrides)
}

// runLimits returns those of the next request.
func (h *Host) runLimits(state *kernel.State) kernel.Limits {
	runLimits := h.config.Limits
	if !state.Settings.AutoRetry.Or(!h.config.NoRetry) {
		runLimits.MaxRetries = 0
	}
	return runLimits
}

// recordSettings commits the settings in effect, before work that needs a model.
func (h *Host) recordSettings() error {
	state := h.current()
	settings := h.settings(state)
	if err := h.pinModel(&settings); err != nil {
		if settings.Model != "" && settings.Model == state.Settings.Model {
			return fmt.Errorf("%w; or choose another model for this session, which was on %s, with --model or /model",
				err, settings.Model)
		}
		return err
	}
	_, err := h.fallbacks()
	if err == nil && settings != state.Settings {
		_, err = h.configure(settings)
	}
	return err
}

// pinModel turns the pattern in settings into an exact name.
func (h *Host) pinModel(settings *session.Settings) error {
	model, err := h.resolve(settings.Model)
	if err == nil {
		settings.Model, settings.BaseURL = model.Ref(), h.config.BaseURL(model)
	}
	return err
}

// configure records a change, which also replaces what the options asked for.
func (h *Host) configure(change session.Settings) (agent.Result, error) {
	result, err := h.commit(&kernel.Configured{Settings: change})
	if err == nil {
		h.mu.Lock()
		h.overrides = kernel.Merge(h.overrides, change)
		h.mu.Unlock()
	}
	return result, err
}
