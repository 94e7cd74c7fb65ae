package mcp

import (
	"context"
	"fmt"
	"strings"

	"smith.example/smith/internal/plain"
)

// Status is how a server is doing. It holds no secret.
type Status struct {
	Name string `json:"name"`
	// State is connecting, connected, disconnected, failed, invalid or disabled.
	State    string   `json:"state"`
	Source   string   `json:"source"`
	Exposure string   `json:"exposure,omitempty"`
	Error    string   `json:"error,omitempty"`
	Tools    []string `json:"tools"`
	Prompts  []string `json:"prompts"`
}

// Statuses waits until no server is still connecting, or ctx ends.
func (p *Pool) Statuses(ctx context.Context) []Status {
	p.Start()
	statuses := []Status{}
	for _, s := range p.all() {
		if s.usable() {
			_, _ = s.latest().wait(ctx) // the status has the error
		}
		statuses = append(statuses, s.status())
	}
	return statuses
}

// Describe writes statuses for people.
func Describe(statuses []Status) string {
	if len(statuses) == 0 {
		return "No MCP server is configured. `smith mcp add` adds one."
	}
	var lines []string
	for _, s := range statuses {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", s.Name, s.State, s.Source))
		for _, part := range [][2]string{
			{"error", s.Error}, {"exposure", s.Exposure},
			{fmt.Sprintf("tools (%d)", len(s.Tools)), strings.Join(s.Tools, ", ")},
			{"prompts", strings.Join(s.Prompts, ", ")},
		} {
			if part[1] != "" {
				lines = append(lines, "  "+part[0]+": "+plain.Line(part[1]))
			}
		}
	}
	return plain.Text(strings.Join(lines, "\n"))
}

func (s *server) status() Status {
	status := Status{
		Name:     s.name,
		Source:   s.source,
		Exposure: s.Exposure,
		State:    "connecting",
		Tools:    []string{},
		Prompts:  []string{},
	}
	switch a := s.last(); {
	case s.problem != nil:
		status.State, status.Error = "invalid", s.problem.Error()
	case !s.usable():
		status.State = "disabled"
	case a == nil || !a.finished():
	case a.err != nil:
		status.State, status.Error = "failed", a.err.Error()
	default:
		status.State = "connected"
		if closed(a.conn.lost) {
			status.State, status.Error = "disconnected", a.conn.transport.explain(errLost).Error()
		}
		features := a.conn.features.Load()
		for _, tool := range features.tools {
			status.Tools = append(status.Tools, tool.Name)
		}
		for _, prompt := range features.prompts {
			status.Prompts = append(status.Prompts, prompt.Name)
		}
	}
	return status
}
