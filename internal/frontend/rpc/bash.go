package rpc

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"smith.example/smith/internal/jsonenc"
)

// bash is a client's own command, while it runs.
type bash struct {
	id   json.RawMessage
	stop context.CancelFunc
	// told is the end of the output, as the client last heard it.
	told string
}

// bashResult is the plugins' answer to such a command.
type bashResult struct {
	Output  string
	IsError bool `json:"is_error"`
	Details struct {
		ExitCode *int   `json:"exit_code"`
		Path     string `json:"full_output_path"`
		// Bytes is how much of Output the command printed. The rest is the tool's words for a model.
		Bytes     *int `json:"output_bytes"`
		Truncated bool
	}
}

func (b *bashResult) printed() string {
	if b.Details.Bytes == nil {
		return b.Output
	}
	whole := b.Output + "\n" // the tool drops a last line feed
	return whole[:max(min(*b.Details.Bytes, len(whole)), 0)]
}

// exitCode makes one up if no command ran: a plugin answered, or the policy refused.
func (b *bashResult) exitCode() int {
	switch {
	case b.Details.ExitCode != nil:
		return *b.Details.ExitCode
	case b.IsError:
		return 1
	}
	return 0
}

func (r *request) bash(ctx context.Context) (any, error) {
	if r.Command == "" {
		return nil, r.lacks("command")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running := &bash{id: r.call.ID, stop: stop}
	r.peer.addBash(running)
	r.call.Yield()
	var ran bashResult
	err := r.Ask(ctx, "user_bash", object{"command", r.Command, "exclude_from_context", r.ExcludeFromContext}, &ran)
	r.peer.removeBash(running)

	details := object{"truncated", ran.Details.Truncated, "fullOutputPath", jsonenc.NonZero(ran.Details.Path)}
	if ran.Details.Bytes != nil {
		details = append(details, "report", ran.Output)
	}
	if ctx.Err() != nil {
		return append(object{"output", running.told, "cancelled", true}, details...), nil
	}
	output := ran.printed()
	r.peer.sendOutput(running, beyond(running.told, output))
	return append(object{"output", output, "exitCode", ran.exitCode(), "cancelled", false}, details...), err
}

func (p *peer) addBash(b *bash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bashes = append(p.bashes, b)
}

func (p *peer) removeBash(b *bash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bashes = slices.DeleteFunc(p.bashes, func(other *bash) bool { return other == b })
}

// bashProgress passes on the end of a command's output. Progress does not say
// whose it is, so with several commands running each is told of only when it ends.
func (p *peer) bashProgress(tail string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.bashes) == 1 {
		running := p.bashes[0]
		p.sendOutput(running, beyond(running.told, tail))
		running.told = tail
	}
}

// beyond returns what follows told in a later stretch of the same output, which
// may begin before told does or within it.
func beyond(told, later string) string {
	if _, rest, found := strings.Cut(later, told); found {
		return rest
	}
	for start := range told {
		if rest, overlaps := strings.CutPrefix(later, told[start:]); overlaps {
			return rest
		}
	}
	return later
}

func (p *peer) sendOutput(of *bash, delta string) {
	event := object{"type", "bash_execution_update", "delta", delta}
	if of.id != nil {
		event = append(event, "id", of.id)
	}
	if delta != "" {
		p.send(event)
	}
}

func (r *request) abortBash(context.Context) (any, error) {
	r.peer.stopBash()
	return nil, nil
}

func (p *peer) stopBash() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, running := range p.bashes {
		running.stop()
	}
}
