package markup

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

const (
	functionTag    = "<function="
	mistralTag     = "[TOOL_CALLS]"
	deepSeekSep    = "<｜tool▁sep｜>"
	harmonyStart   = "<|start|>"
	harmonyChannel = "<|channel|>"
	harmonyMessage = "<|message|>"
	harmonyEnd     = "<|end|>"
	harmonyReturn  = "<|return|>"

	// maxHeaderBytes is how far to look for the end of a tag or a name.
	maxHeaderBytes = 256
)

// callTags start a call. The last three start forms that are recognised only in order to fail with the cause.
var callTags = [...]string{
	"<tool_call>", "<tool_calls>", "<seed:tool_call>", "<minimax:tool_call>", "<function_calls>", functionTag,
	mistralTag, "<|python_tag|>", harmonyStart, harmonyChannel,
	"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<｜DSML｜function_calls>", "<｜DSML｜tool_calls>",
	"<|tool_calls_section_begin|>", "<|tool_call_begin|>",
	"<|tool_call>", "<|tool_call_start|>", "<start_function_call>",
}

// endTags may follow a call. Servers often drop them, since generation stops there.
var endTags = [...]string{
	"</tool_call>", "</tool_calls>", "</seed:tool_call>", "</minimax:tool_call>", "</function_calls>", "</function>",
	"</invoke>", "</s>", "<|im_end|>", "<|eom_id|>", "<|eot_id|>", "<|call|>", harmonyEnd,
	"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<｜end▁of▁sentence｜>",
	"</｜DSML｜invoke>", "</｜DSML｜function_calls>", "</｜DSML｜tool_calls>",
	"<|tool_call_end|>", "<|tool_calls_section_end|>",
}

type call struct{ name, arguments string }

// A parser reads calls from the front of a text.
type parser struct {
	rest  string
	tools []llm.Tool
	found []call
}

// skip passes blanks and then one of the tags, if it is there.
func (p *parser) skip(tags ...string) bool {
	p.rest = strings.TrimLeft(p.rest, blanks)
	for _, tag := range tags {
		if rest, ok := strings.CutPrefix(p.rest, tag); ok {
			p.rest = rest
			return true
		}
	}
	return false
}

// until returns the short text before end, and passes both.
func (p *parser) until(end string) (string, bool) {
	text, _, ok := strings.Cut(p.rest[:min(len(p.rest), maxHeaderBytes)], end)
	if ok {
		p.rest = p.rest[len(text)+len(end):]
	}
	return text, ok
}

// calls reads as many calls as follow one another, and reports whether all are well formed.
func (p *parser) calls() bool {
	for opened := false; ; {
		var ok bool
		switch {
		case p.skip(functionTag):
			ok = p.function()
		case p.skip(`<invoke name="`, `<｜DSML｜invoke name="`):
			ok = p.invoke()
		case p.skip(harmonyStart, harmonyChannel):
			ok = p.harmony()
		case p.skip(callTags[:]...):
			opened = true
			continue
		case !opened && (p.skip(endTags[:]...) || p.skip(";")):
			continue
		case hasPrefix(p.rest, "{") || opened && hasPrefix(p.rest, "["):
			ok = p.objects()
		case opened:
			ok = p.named()
		default:
			return len(p.found) > 0
		}
		if !ok {
			return false
		}
		opened = false
	}
}

func (p *parser) add(name, arguments string) bool {
	name = strings.TrimPrefix(name, "functions.")
	p.found = append(p.found, call{name, arguments})
	return name != "" && nameLen(name) == len(name)
}

func nameLen(text string) int {
	return len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."))
}

func (p *parser) name() string {
	p.skip()
	name := p.rest[:nameLen(p.rest)]
	p.rest = p.rest[len(name):]
	return name
}

// json reads one value. It does not exist if it is malformed.
func (p *parser) json() gjson.Result {
	decoder := jsontext.NewDecoder(strings.NewReader(p.rest),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	value, err := decoder.ReadValue()
	if err != nil {
		return gjson.Result{}
	}
	p.rest = p.rest[decoder.InputOffset():]
	return gjson.Parse(string(value))
}

// withJSON reads the arguments of a call whose name came first.
func (p *parser) withJSON(name string) bool {
	fenced := p.skip("```json")
	arguments := p.json()
	return arguments.IsObject() && (!fenced || p.skip("```")) && p.add(name, arguments.Raw)
}

// objects reads {"name": …, "arguments": …}, or a list of those.
func (p *parser) objects() bool {
	list := p.json().Array()
	for _, object := range list {
		if function := object.Get("function"); function.IsObject() {
			object = function
		}
		arguments := "{}"
		for key, value := range object.ForEach {
			switch key.Str {
			case "name", "type", "id":
			case "arguments", "parameters", "args", "input":
				arguments = value.String()
			default:
				return false // it would be dropped, or this is a tool's definition
			}
		}
		if !p.add(object.Get("name").Str, arguments) {
			return false
		}
	}
	return len(list) > 0
}

// named reads the forms that start with a bare name: Mistral's, DeepSeek's, Kimi's and GLM's.
func (p *parser) named() bool {
	name := p.name()
	if p.skip(deepSeekSep) && name == "function" {
		name = p.name()
	}
	switch {
	case p.skip("[CALL_ID]"):
		p.until("[ARGS]")
	case p.skip(":"):
		p.until("<|tool_call_argument_begin|>")
	case hasPrefix(p.rest, "<arg_key>", "</tool_call>"):
		return p.withTags(name, "<arg_key>", "</arg_value>", func() (string, bool) {
			key, ok := p.until("</arg_key>")
			return key, ok && p.skip("<arg_value>")
		})
	default:
		p.skip("[ARGS]")
	}
	return p.withJSON(name)
}

// function reads the rest of <function=NAME>, with Qwen's parameters or Llama's JSON.
func (p *parser) function() bool {
	name, ok := p.until(">")
	if p.skip(); ok && hasPrefix(p.rest, "{") {
		return p.withJSON(name)
	}
	return ok && p.withTags(name, "<parameter=", "</parameter>", func() (string, bool) { return p.until(">") })
}

// invoke reads the rest of <invoke name="NAME">, as DeepSeek and MiniMax write it.
func (p *parser) invoke() bool {
	name, ok := p.until(`">`)
	if p.skip(); ok && hasPrefix(p.rest, "{") {
		return p.withJSON(name)
	}
	element := "parameter"
	if hasPrefix(p.rest, "<｜DSML｜") {
		element = "｜DSML｜parameter"
	}
	return ok && p.withTags(name, "<"+element+` name="`, "</"+element+">", func() (string, bool) {
		attributes, ok := p.until(">")
		key, _, _ := strings.Cut(attributes, `"`)
		return key, ok
	})
}

func (p *parser) harmony() bool {
	header, ok := p.until(harmonyMessage)
	_, recipient, _ := strings.Cut(header, "to=")
	return ok && p.withJSON(recipient[:nameLen(recipient)])
}

// withTags reads arguments that each stand between tags. Key reads from the end of open to the value.
func (p *parser) withTags(name, open, closer string, key func() (string, bool)) bool {
	arguments := []byte("{")
	for p.skip(open) {
		key, ok := key()
		end := valueEnd(p.rest, open, closer)
		if !ok || end < 0 {
			return false
		}
		value := p.rest[:end]
		p.rest = p.rest[end+len(closer):]
		if open == "<parameter=" { // this form puts each value on lines of its own
			if strings.Contains(value, "\n"+open) { // a closing tag is missing
				return false
			}
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		if len(arguments) > 1 {
			arguments = append(arguments, ',')
		}
		key = strings.TrimSpace(key)
		arguments, _ = jsontext.AppendQuote(arguments, key) // the error only says that bad UTF-8 was replaced
		arguments = p.appendValue(append(arguments, ':'), name, key, value)
	}
	return hasPrefix(p.rest, endTags[:]...) && p.add(name, string(arguments)+"}")
}

// valueEnd finds the closing tag that more markup follows, since a value may hold the tag too.
func valueEnd(text, open, closer string) int {
	for end := 0; ; end += len(closer) {
		at := strings.Index(text[end:], closer)
		if at < 0 {
			return -1
		}
		end += at
		next := strings.TrimLeft(text[end+len(closer):], blanks)
		if hasPrefix(next, open) || hasPrefix(next, endTags[:]...) {
			return end
		}
	}
}

// appendValue gives a value the type that its tool declares. Tags do not tell 2 from "2".
func (p *parser) appendValue(dst []byte, tool, key, value string) []byte {
	if at := p.offered(tool); at >= 0 {
		schema := gjson.GetBytes(p.tools[at].Parameters, "properties."+gjson.Escape(key))
		literal := strings.TrimSpace(value)
		if literal == "True" || literal == "False" { // templates print values as Python does
			literal = strings.ToLower(literal)
		}
		takesString := strings.Contains(schema.Get("[type,anyOf.#.type]").Raw, `"string"`)
		if schema.Exists() && !takesString && jsontext.Value(literal).IsValid() {
			return append(dst, literal...)
		}
	}
	dst, _ = jsontext.AppendQuote(dst, value)
	return dst
}

func (p *parser) offered(name string) int {
	return slices.IndexFunc(p.tools, func(tool llm.Tool) bool { return tool.Name == name })
}

// onlyCalls returns the calls of a text that is nothing but JSON that calls offered tools.
func (s *Splitter) onlyCalls(text string) []call {
	p := parser{rest: text, tools: s.Tools}
	hasArguments := strings.Contains(text, `"arguments"`) || strings.Contains(text, `"parameters"`)
	if !hasArguments || !p.objects() || !p.calls() || p.rest != "" {
		return nil
	}
	if slices.ContainsFunc(p.found, func(c call) bool { return p.offered(c.name) < 0 }) || s.isCopy(text) {
		return nil
	}
	return p.found
}
