package export

import (
	"bufio"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"smith.example/smith/internal/version"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// ATIF is the Agent Trajectory Interchange Format, which the Harbor benchmark runner defines.
const atifVersion = "ATIF-v1.7"

type object = map[string]any

// atifStep is a prompt, a note, or a reply with the results of its calls.
type atifStep struct {
	ID          int        `json:"step_id"`
	Timestamp   string     `json:"timestamp"`
	Source      string     `json:"source"`
	Model       string     `json:"model_name,omitempty"`
	Message     string     `json:"message"`
	Reasoning   string     `json:"reasoning_content,omitempty"`
	Calls       []atifCall `json:"tool_calls,omitempty"`
	Observation struct {
		Results []atifResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics object `json:"metrics,omitempty"`
	Extra   object `json:"extra"`
}

type atifCall struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
	Extra     object          `json:"extra,omitempty"`
}

type atifResult struct {
	CallID  string `json:"source_call_id"`
	Content string `json:"content"`
	Extra   object `json:"extra"`
}

// trajectory writes steps, and holds back those from the last reply on: its results may follow.
type trajectory struct {
	out     *bufio.Writer
	held    []atifStep
	written int
}

// atif writes the branch as a trajectory.
func atif(out *bufio.Writer, s *source) error {
	if s.Leaf <= session.Root {
		return session.Errorf(session.ErrInvalid, "the session is empty, and a trajectory needs a step; send a prompt")
	}
	agent := object{"name": "smith", "version": version.Current(), "model_name": s.Settings.Model}
	var tools []object
	for _, tool := range s.tools {
		tools = append(tools, object{"type": "function", "function": object{
			"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters,
		}})
	}
	agent["tool_definitions"] = tools
	head, err := json.Marshal(object{"schema_version": atifVersion, "session_id": s.Info.ID, "agent": agent})
	if err != nil {
		return err
	}
	out.WriteString(strings.TrimSuffix(string(head), "}") + `,"steps":[` + "\n")
	t := &trajectory{out: out, held: []atifStep{{
		Timestamp: isoTime(s.Info.Created), Source: "system", Message: s.system, Extra: object{"type": "system_prompt"},
	}}}
	for entry, err := range s.branch {
		if err == nil {
			err = t.add(entry)
		}
		if err != nil {
			return err
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	totals := object{"total_steps": t.written}
	for name, value := range metrics(s.Usage) {
		totals["total_"+name] = value
	}
	out.WriteString(`],"final_metrics":`)
	err = encoder(out).Encode(totals)
	out.WriteString("}\n")
	return err
}

func (t *trajectory) add(e *session.Entry) error {
	step := atifStep{Timestamp: isoTime(e.Time), Source: "system", Extra: object{"entry": e.ID}}
	switch m := e.Message; {
	case e.Checks() != nil:
		for _, check := range e.Checks() {
			step.Message += check.String() + "\n"
		}
		step.Extra["checks"] = e.Checks()
	case m == nil || e.Kind == session.EditEntry:
		return nil
	case m.Role == llm.ToolResult && t.answer(m):
		return nil
	case e.Kind != session.MessageEntry || m.Role == llm.ToolResult:
		step.Message, step.Extra["type"] = textOf(m), cmp.Or(e.Type, string(e.Kind), string(m.Role))
	default:
		if err := t.flush(); err != nil {
			return err
		}
		step.Source, step.Message = "user", textOf(m)
		if m.Role == llm.Assistant {
			step.describeReply(m)
		}
	}
	t.held = append(t.held, step)
	return nil
}

// answer puts a result in the step of its call, and reports whether there is one.
func (t *trajectory) answer(m *llm.Message) bool {
	if len(t.held) == 0 || !slices.ContainsFunc(t.held[0].Calls, func(c atifCall) bool { return c.ID == m.CallID }) {
		return false
	}
	result := atifResult{CallID: m.CallID, Content: textOf(m), Extra: object{"is_error": m.IsError}}
	t.held[0].Observation.Results = append(t.held[0].Observation.Results, result)
	return true
}

func (t *trajectory) flush() error {
	for _, step := range t.held {
		if t.written > 0 {
			t.out.WriteString(",")
		}
		t.written++
		step.ID = t.written
		if err := encoder(t.out).Encode(step); err != nil {
			return err
		}
	}
	t.held = nil
	return nil
}

func (s *atifStep) describeReply(m *llm.Message) {
	s.Source, s.Model = "agent", strings.TrimPrefix(m.Provider+"/"+m.Model, "/")
	if m.Usage != nil {
		s.Metrics = metrics(*m.Usage)
	}
	if m.Error != "" {
		s.Extra["error"] = m.Error
	}
	for _, block := range m.Content {
		if block.Type == llm.Thinking {
			s.Reasoning += block.Text
		}
	}
	for _, block := range m.Calls() {
		call := atifCall{ID: block.ID, Name: block.Name, Arguments: json.RawMessage(block.Text)}
		if !json.Valid(call.Arguments) || !strings.HasPrefix(strings.TrimSpace(block.Text), "{") {
			// The format takes only an object, and a model may write anything.
			call.Arguments, call.Extra = json.RawMessage("{}"), object{"raw_arguments": block.Text}
		}
		s.Calls = append(s.Calls, call)
	}
}

func metrics(u llm.Usage) object {
	return object{
		"prompt_tokens": u.Input + u.CacheRead + u.CacheWrite, "cached_tokens": u.CacheRead,
		"completion_tokens": u.Output, "cost_usd": u.Cost,
	}
}

// textOf names a message's images, since the format keeps those in files of their own.
func textOf(m *llm.Message) string {
	parts := []string{m.Text()}
	for _, block := range m.Content {
		if block.Type == llm.Image {
			parts = append(parts, "(an image)")
		}
	}
	return strings.Join(parts, "\n")
}

func isoTime(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }
