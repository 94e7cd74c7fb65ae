package markup_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"smith.example/smith/internal/provider/markup"
	"smith.example/smith/llm"
)

type blocks []llm.Block

func (b *blocks) Add(kind llm.BlockType, text string) {
	if n := len(*b); n == 0 || (*b)[n-1].Type != kind {
		*b = append(*b, llm.Block{Type: kind})
	}
	(*b)[len(*b)-1].Text += text
}

func (b *blocks) Call(name, arguments string) {
	*b = append(*b, llm.Block{Type: llm.ToolCall, Name: name, Text: arguments})
}

func (b *blocks) Reclassify() {
	for i := range *b {
		(*b)[i].Type = llm.Thinking
	}
}

func tools() []llm.Tool {
	return []llm.Tool{{Name: "read", Parameters: json.RawMessage(
		`{"properties":{"path":{"type":"string"},"offset":{"type":"integer"},"all":{"type":"boolean"}}}`)}}
}

// split writes text in pieces of a size, and describes the result.
func split(text string, size int) (string, error) {
	var got blocks
	s := markup.Splitter{Sink: &got, Tools: tools()}
	for ; text != ""; text = text[min(size, len(text)):] {
		s.Write(text[:min(size, len(text))])
	}
	err := s.Close()
	var parts []string
	for _, b := range got {
		parts = append(parts,
			map[llm.BlockType]string{llm.Thinking: "think:", llm.ToolCall: b.Name + " "}[b.Type]+b.Text)
	}
	return strings.Join(parts, " | "), err
}

const (
	object  = `{"name": "read", "arguments": {"path":"a"}}`
	hermes  = "<tool_call>\n" + object + "\n</tool_call>"
	weather = `<tool_call>{"name": "weather", "arguments": {}}</tool_call>`
	read    = `read {"path":"a"}`
	twice   = read + " | " + read
)

func understood() map[string]string {
	return map[string]string{
		hermes:                            read,
		"\n" + hermes + "\n" + hermes:     twice,
		"<tool_call>" + object:            read,
		"Let me look:\n" + hermes:         "Let me look:\n | " + read,
		"I'll read `a`. " + hermes:        "I'll read `a`.  | " + read,
		"```\nx\n```\n" + hermes:          "```\nx\n```\n | " + read,
		"Let me fix the syntax:" + hermes: "Let me fix the syntax: | " + read,
		"First, the contents:\n" + hermes: "First, the contents:\n | " + read,
		object:                            read,
		"[" + object + "," + object + "]": twice,

		`{"type":"function","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`: read,
		`<tool_call>{"name":"other","arguments":{"x":"</tool_call>"}}</tool_call>`:      `other {"x":"</tool_call>"}`,

		"<tool_call>\n<function=read>\n<parameter=path>\n12\n</parameter>\n<parameter=offset>\n12\n</parameter>\n" +
			"<parameter=all>\nTrue\n</parameter>\n</function>\n</tool_call>": `read {"path":"12","offset":12,"all":true}`,
		"<function=read>\n<parameter=path>\n a</parameter>b\n\n</parameter>\n</function>\n</tool_call>": `read {"path":" a</parameter>b\n"}`,

		`<function=read>{"path":"a"}</function>`:                                         read,
		"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value></tool_call>": read,
		"<tool_call>read</tool_call>":                                                    "read {}",
		"[TOOL_CALLS] [" + object + "]":                                                  read,
		`Ok[TOOL_CALLS]read[ARGS]{"path":"a"}[TOOL_CALLS]read{"path":"a"}`:               "Ok | " + twice,
		`[TOOL_CALLS]read[CALL_ID]a1b2c3d4e[ARGS]{"path":"a"}`:                           read,
		`<|python_tag|>{"name":"read","parameters":{"path":"a"}}; ` + object:             twice,

		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a\"}\n```<｜tool▁call▁end｜>": read,
		`<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`:           read,
		`<｜DSML｜function_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter>` +
			`</｜DSML｜invoke></｜DSML｜function_calls>`: read,
		`<minimax:tool_call><invoke name="read"><parameter name="path">a</parameter></invoke></minimax:tool_call>`: read,
		`<|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|>`:             read,

		`<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json` +
			`<|message|>{"path":"a"}<|call|>`: "think:hm | " + read,
		`<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>`: "think:hm | Yes",
		`hm<|end|><|start|>assistant<|channel|>final<|message|>Yes`:                                         "think:hm | Yes",

		"\n<think>a < b</think>\n\nYes":           "think:a < b | Yes",
		"<think> hm </think>\nYes":                "think: hm  | Yes",
		"[THINK]hm[/THINK]Yes":                    "think:hm | Yes",
		"hm\n</think>\n\nYes":                     "think:hm\n | Yes",
		"hm.</think>" + object:                    "think:hm. | " + read,
		hermes + "\nNo.</think>\nYes":             "think:" + hermes + "\nNo. | Yes",
		"</think>Yes":                             "Yes",
		"<think>the `</think>` tag</think>Yes":    "think:the `</think>` tag | Yes",
		"<think>" + hermes + "</think>No":         "think:" + hermes + " | No",
		"<think>hm</think>It ends with\n</think>": "think:hm | It ends with\n</think>",
		"<think>never closed</thi":                "think:never closed</thi",
	}
}

func quoted() []string {
	return []string{
		"a < b, [c] and <too",
		" \n",
		"{}",
		`{"name": "Ada", "arguments": {}}`,
		`{"name": "read"}`,
		object + " is a call.",
		`{"name": "read", "description": "Reads", "parameters": {}}`,
		"```\n" + hermes + "\n```",
		"~~~xml\n" + hermes,
		"````\n```\n" + hermes,
		"1. ```\n\n" + hermes,
		"So: ```xml\n\n" + hermes,
		"`" + hermes + "`",
		"``a ` b.\n" + hermes,
		"Code:\n\n    <tool_call>" + object,
		"> Fine. <tool_call>" + object,
		"Qwen writes " + hermes,
		"It sent: " + hermes,
		`It sent "` + hermes,
		hermes + " is how Qwen calls.",
		"For example:\n\n" + weather,
		"Many do, e.g. " + weather,
		"Qwen uses `<tool_call>` tags:\n" + weather,
		"A call looks like this:\n" + hermes + "\nThe server reads it.",
		"The format is:\n<tool_call>\n{…}\n</tool_call>",
		"<tool_call> is a tag.",
		"[TOOL_CALLS], then JSON.",
		"<function=NAME> opens it.",
		"<|channel|> and <|message|> are tokens.",
		"<think> and </think> are tags.",
		"It ends with </think> always.",
		"So:\n<think>\nhm\n</think>\nYes",
		"```\n</think>\n```",
	}
}

func check(t *testing.T, text, want string, wantErr error) {
	t.Helper()
	for _, size := range []int{len(text), 1, 2, 7} {
		if got, err := split(text, size); got != want || !errors.Is(err, wantErr) {
			t.Errorf("%q in pieces of %d:\ngot  %q, %v\nwant %q, %v", text, size, got, err, want, wantErr)
			return
		}
	}
}

func TestCallsAndReasoningAreUnderstood(t *testing.T) {
	for text, want := range understood() {
		check(t, text, want, nil)
	}
}

func TestQuotedMarkupStaysText(t *testing.T) {
	for _, text := range quoted() {
		check(t, text, text, nil)
	}
}

func TestADoubtfulCallFailsAndIsNotMade(t *testing.T) {
	for text, want := range map[string]error{
		"<tool_call>":                 markup.ErrMalformed,
		hermes + `<tool_call>{"name"`: markup.ErrMalformed,
		`<tool_call>{"name":"read","path":"a"}</tool_call>`:                         markup.ErrMalformed,
		"<function=read>\n<parameter=path>\nhalf":                                   markup.ErrMalformed,
		"<function=read><parameter=path>a\n<parameter=all>1</parameter></function>": markup.ErrMalformed,
		`<|python_tag|>search.call(query="a")`:                                      markup.ErrMalformed,
		`<|tool_call_start|>[read(path="a")]<|tool_call_end|>`:                      markup.ErrMalformed,
		"For example:\n\n" + hermes:                                                 markup.ErrAmbiguous,
		"We need files such as a:\n" + hermes:                                       markup.ErrAmbiguous,
		hermes + "\nThe file is empty.":                                             markup.ErrAmbiguous,
		"```json\n" + object + "\n```":                                              markup.ErrAmbiguous,
	} {
		check(t, text, text, want)
	}
}

func TestPlainTextIsNotHeld(t *testing.T) {
	s := markup.Splitter{Sink: &blocks{}, Tools: tools()}
	for _, piece := range []string{"Use", " a[0]", " <b>", " `<tool_call>`", "\n"} {
		if s.Write(piece); s.Held() > 0 {
			t.Errorf("%q was held", piece)
		}
	}
}

func FuzzSplitter(f *testing.F) {
	for text := range understood() {
		f.Add(text, uint8(0))
	}
	for _, text := range quoted() {
		f.Add(text, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole := fmt.Sprint(split(text, len(text)))
		if pieces := fmt.Sprint(split(text, int(size)+1)); pieces != whole {
			t.Errorf("whole it gives %q, and in pieces %q", whole, pieces)
		}
		fence := strings.Repeat("~", len(text)+3)
		inCode := "See:\n" + fence + "\n" + text + "\n" + fence
		check(t, inCode, inCode, nil)
	})
}
