package entries

import (
	"cmp"
	"encoding/base64"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sahilm/fuzzy"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/workspace/diff"
	"smith.example/smith/internal/workspace/shell"
)

func textEntries() []api.Entry {
	pure := func(name, doc string, fn any, params ...string) api.Entry {
		return api.Entry{Name: name, Doc: doc, Params: params, Untrusted: api.Open, Phase: api.Pure, Func: fn}
	}
	parser := failing("", api.Open, api.Pure)
	return []api.Entry{
		pure("json.encode", "Writes a value as JSON, with sorted keys.", encodeJSON, "value?", "options?"),
		parser("json.decode", "Parses JSON. A null becomes nil.",
			func(_ *api.Call, text []byte) (any, error) { return api.FromJSON(text) }, "text"),
		pure("base64.encode", "Writes bytes as base64.",
			func(_ *api.Call, data []byte) string { return base64.StdEncoding.EncodeToString(data) }, "bytes"),
		parser("base64.decode", "Reads base64.",
			func(_ *api.Call, text string) ([]byte, error) { return base64.StdEncoding.DecodeString(text) }, "text"),
		pure("diff", "Compares two texts line by line.", textCompare, "before", "after", "options?"),
		pure("fuzzy", "Returns the items that contain the query's characters in order, best first. "+
			"An empty query gives all, in their order.", textFuzzy, "query", "items", "limit?"),
		parser("shell.parse",
			"Lists every command that a line would run, including those in pipes, substitutions and `sh -c`.",
			func(_ *api.Call, line string) ([]shell.Part, error) { return shell.Parse(line) }, "line"),
		parser("html.to_markdown", "Turns a page into Markdown, with its links resolved against url. "+
			"A few bytes of HTML can take any time and memory, "+
			"so this works only in a confined process: in a user's Lua plugin, or under smith.run_script.",
			htmlToMarkdown, "html", "url?"),
	}
}

// diffContext is the usual number of unchanged lines around a change.
const diffContext = 3

// DiffOptions adjust a diff.
type DiffOptions struct {
	Name    string `json:"name,omitempty" doc:"The file's name, for the patch."`
	Context *int   `json:"context,omitempty" doc:"Unchanged lines around each change; by default 3."`
}

func textDiff(d diff.TextDiff) *diff.TextDiff {
	d.Patch, d.Numbered = api.ValidText(d.Patch), api.ValidText(d.Numbered)
	return &d
}

func textCompare(_ *api.Call, before, after string, o DiffOptions) *diff.TextDiff {
	context := diffContext
	if o.Context != nil {
		context = min(max(0, *o.Context), len(before))
	}
	return textDiff(diff.Compare(cmp.Or(o.Name, "text"), before, after, context))
}

// FuzzyMatch is an item that fits a query.
type FuzzyMatch struct {
	Index     int    `json:"index" doc:"The item's position, from 1."`
	Text      string `json:"text"`
	Score     int    `json:"score" doc:"Higher is better."`
	Positions []int  `json:"positions" doc:"The bytes at which the query's characters were found, from 1."`
}

func textFuzzy(_ *api.Call, query string, items []string, limit int) []FuzzyMatch {
	var found []FuzzyMatch
	for _, match := range fuzzy.Find(query, items) {
		for i := range match.MatchedIndexes {
			match.MatchedIndexes[i]++
		}
		found = append(found, FuzzyMatch{match.Index + 1, match.Str, match.Score, match.MatchedIndexes})
	}
	if query == "" {
		for i, item := range items {
			found = append(found, FuzzyMatch{Index: i + 1, Text: item})
		}
	}
	if limit > 0 {
		return found[:min(limit, len(found))]
	}
	return found
}

// JSONOptions says how JSON is written.
type JSONOptions struct {
	Indent bool `json:"indent,omitzero" doc:"Write it on several lines, for people."`
}

func encodeJSON(_ *api.Call, value any, options JSONOptions) ([]byte, error) {
	text, err := api.ToJSON(value)
	if err == nil && options.Indent {
		err = (*jsontext.Value)(&text).Indent(jsontext.WithIndent("  "))
	}
	return text, err
}
