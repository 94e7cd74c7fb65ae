//go:build live

package live

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A format says where a wire keeps what the suite checks. It shares no code
// with smith's decoders, so that their mistakes show.
type format struct {
	name, api, path string
	// results is a path in a request.
	results string
	// The rest are paths in the list of a reply's events.
	text, calls, stop string
	cached, output    string
	// input has the counts that add up to the whole prompt.
	input []string
}

func formats() []*format {
	const messagesUsage = `#.[message.usage,usage]|@flatten|#.`
	return []*format{{
		name: "chat", api: "openai-completions", path: "/chat/completions",
		results: `messages.#(role=="tool")#`,
		text:    "#.choices.0.delta.content", calls: "#.choices.0.delta.tool_calls.#.function.name",
		stop:  "#.choices.0.finish_reason",
		input: []string{"#.usage.prompt_tokens"}, output: "#.usage.completion_tokens",
		cached: "#.usage.prompt_tokens_details.cached_tokens",
	}, {
		name: "responses", api: "openai-responses", path: "/responses",
		results: `input.#(type%"*_call_output")#`,
		text:    `#(type=="response.output_text.delta")#.delta`,
		calls:   `#(type=="response.output_item.done")#.item.name`,
		stop:    "#.response.status",
		input:   []string{"#.response.usage.input_tokens"}, output: "#.response.usage.output_tokens",
		cached: "#.response.usage.input_tokens_details.cached_tokens",
	}, {
		name: "messages", api: "anthropic-messages", path: "/messages",
		results: "messages.#.content.#.tool_use_id",
		text:    "#.delta.text", calls: "#.content_block.name", stop: "#.delta.stop_reason",
		input: []string{
			messagesUsage + "input_tokens", messagesUsage + "cache_read_input_tokens",
			messagesUsage + "cache_creation_input_tokens",
		},
		cached: messagesUsage + "cache_read_input_tokens", output: messagesUsage + "output_tokens",
	}, {
		name: "gemini", api: "google-generative-ai", path: ":streamGenerateContent",
		results: "contents.#.parts.#.functionResponse",
		text:    "#.candidates.0.content.parts.#(thought==~false)#.text",
		calls:   "#.candidates.0.content.parts.#.functionCall.name",
		stop:    "#.candidates.0.finishReason",
		input:   []string{"#.usageMetadata.promptTokenCount"}, output: "#.usageMetadata.candidatesTokenCount",
		cached: "#.usageMetadata.cachedContentTokenCount",
	}}
}

// formatAt returns the format of a request for the model, or nil for any other.
func formatAt(path string) *format {
	for _, f := range formats() {
		if strings.HasSuffix(path, f.path) {
			return f
		}
	}
	return nil
}

// An exchange is one request for the model and its reply.
type exchange struct {
	format         *format
	request, reply []byte
	status         int

	// results counts the tool results in the request, and limit is the longest reply that it allows, or zero.
	results, limit int

	text  string
	calls []string
	// cutOff is set if the reply says that it hit the length limit, and failed if it holds an error.
	cutOff, failed bool
	// input includes cached.
	input, cached, output int
	// truncated is set if the server dropped a part of the request.
	truncated bool
}

func (e *exchange) parse() {
	var list []string
	for line := range strings.Lines(string(e.reply)) {
		if data, ok := strings.CutPrefix(line, "data:"); ok && gjson.Valid(data) {
			list = append(list, data)
		}
	}
	f, events := e.format, gjson.Parse("["+strings.Join(list, ",")+"]")
	e.results = len(values(gjson.GetBytes(e.request, f.results)))
	e.limit = int(gjson.GetBytes(e.request, "[max_tokens,max_completion_tokens,max_output_tokens].0").Int())
	e.text = strings.Join(values(events.Get(f.text)), "")
	e.calls = values(events.Get(f.calls))
	e.cutOff = slices.ContainsFunc(values(events.Get(f.stop)), func(stop string) bool {
		return stop == "length" || stop == "incomplete" || strings.EqualFold(stop, "max_tokens")
	})
	e.failed = len(values(events.Get(`#.[error,response.error]`))) > 0 || events.Get(`#(type=="error")`).Exists()
	latest := func(path string) (count int) {
		for _, n := range events.Get(path).Array() {
			if n.Int() > 0 {
				count = int(n.Int())
			}
		}
		return count
	}
	for _, path := range f.input {
		e.input += latest(path)
	}
	e.cached, e.output = latest(f.cached), latest(f.output)
}

// values flattens nested lists, and leaves out what is null or empty.
func values(list gjson.Result) []string {
	var found []string
	for _, value := range list.Array() {
		if value.IsArray() {
			found = append(found, values(value)...)
		} else if value.String() != "" {
			found = append(found, value.String())
		}
	}
	return found
}

func (e *exchange) String() string {
	return fmt.Sprintf("HTTP %d, %d tokens in, %d cached, %d out, cut off %t, calls %v, text %.100q",
		e.status, e.input, e.cached, e.output, e.cutOff, e.calls, e.text)
}
