package rpc

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"smith.example/smith/internal/jsonenc"
	"smith.example/smith/session"
)

// bash is a client's own command, while it runs.
type bash struct {
	id   json.RawMessage
	stop context.CancelFunc
	// sent is the latest progress that the client has been sent.
	sent session.Progress
}

// bashResult is the result of such a command, with its details decoded.
type bashResult struct {
	session.ShellResult
	Details struct {
		ExitCode *int   `json:"exit_code"`
		Path     string `json:"full_output_path"`
		// Bytes is how much of Output the command printed. The rest is the tool's notes for the model.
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
		return nil, r.missingField("command")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	running := &bash{id: r.call.ID, stop: stop}
	command := session.ShellCommand{Command: r.Command, ExcludeFromContext: r.ExcludeFromContext, CallID: rand.Text()}
	r.conn.addBash(command.CallID, running)
	r.call.Yield()
	receipt, err := r.Act(ctx, session.Action{Kind: session.RunShell, Shell: &command})
	var ran bashResult
	if err == nil {
		ran.ShellResult = *receipt.Shell
		_ = json.Unmarshal(receipt.Shell.Details, &ran.Details) // a plugin's answer has none
		_, err = r.CatchUp(context.WithoutCancel(ctx))          // with the last progress
	}
	r.conn.removeBash(command.CallID)

	details := object{"truncated", ran.Details.Truncated, "fullOutputPath", jsonenc.NonZero(ran.Details.Path)}
	if ran.Details.Bytes != nil {
		details = append(details, "report", ran.Output)
	}
	if ctx.Err() != nil {
		return append(object{"output", running.sent.Text, "cancelled", true}, details...), nil
	}
	output := ran.printed()
	if running.sent.OutputBytes == 0 { // it ended before its first progress
		r.conn.sendOutput(running, output)
	}
	return append(object{"output", output, "exitCode", ran.exitCode(), "cancelled", false}, details...), err
}

func (c *connection) addBash(callID string, b *bash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bashes[callID] = b
}

func (c *connection) removeBash(callID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.bashes, callID)
}

// bashProgress sends a command's new output, and reports whether the command is this client's.
func (c *connection) bashProgress(progress *session.Progress) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	running := c.bashes[progress.CallID]
	if running != nil && progress.OutputBytes > 0 {
		c.sendOutput(running, progress.OutputAfter(running.sent.OutputBytes))
		running.sent = *progress
	}
	return running != nil
}

func (c *connection) sendOutput(of *bash, delta string) {
	event := object{"type", "bash_execution_update", "delta", delta}
	if of.id != nil {
		event = append(event, "id", of.id)
	}
	if delta != "" {
		c.send(event)
	}
}

func (r *request) abortBash(context.Context) (any, error) {
	r.conn.stopBash()
	return nil, nil
}

func (c *connection) stopBash() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, running := range c.bashes {
		running.stop()
	}
}
