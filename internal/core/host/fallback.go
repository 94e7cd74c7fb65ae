package host

import (
	"cmp"
	"encoding/json"
	"slices"

	"smith.example/smith/internal/core/kernel"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// activeModel is the model that requests go to: the session's, or the one that took over from it.
func (h *Host) activeModel() string {
	state := h.current()
	return cmp.Or(state.Run.Fallback, h.settings(state).Model)
}

// fallbacks returns the exact names of the fallback models, each once. It keeps
// them, so that a mistake in the list shows at the first prompt and not during an outage.
func (h *Host) fallbacks() ([]string, error) {
	if known := h.models.fallbacks.Load(); known != nil {
		return *known, nil
	}
	var refs []string
	for _, pattern := range h.config.FallbackModels {
		model, err := h.config.Models.Resolve(pattern)
		if err != nil {
			return nil, session.Errorf(session.ErrNoModel, "cannot use the fallback model %q: %w", pattern, err)
		}
		if !slices.Contains(refs, model.Ref()) {
			refs = append(refs, model.Ref())
		}
	}
	h.models.fallbacks.Store(&refs)
	return refs, nil
}

// nextFallback returns the model that could take over from one that failed, or "".
func (h *Host) nextFallback(failed string) string {
	refs, _ := h.fallbacks() // the prompt has reported any error
	state := h.current()
	own := h.settings(state).Model
	if failed != own {
		refs = refs[slices.Index(refs, failed)+1:]
	}
	if i := slices.IndexFunc(refs, func(ref string) bool { return ref != own }); i >= 0 {
		return refs[i]
	}
	return ""
}

// notifyRetries shows the notices of a commit's retries.
func (h *Host) notifyRetries(commit *kernel.Commit) {
	for retrying := range kernel.Each[*kernel.Retrying](commit) {
		h.notifyRetry(retrying.Retry)
	}
}

// notifyRetry shows a retry's notice in every frontend, and in a sub-agent's parent.
func (h *Host) notifyRetry(retry session.Retry) {
	if retry.Notice != "" {
		value, _ := json.Marshal(ui.Notice{Text: retry.Notice, Level: "warning"}) // a plain struct
		h.hub.show(session.Display{Slot: ui.NoticeSlot, Value: value, Once: true})
	}
}
