package mcp

import (
	"encoding/json"
	"testing"
)

func FuzzWhatServersAndUsersWrite(f *testing.F) {
	f.Add(`{"a*": "hidden", "a*": "direct", "b": "codemode"}`, "a.b", "a_b")
	f.Add(`{"type": "object"} `, `x="y z"`, `"`)
	f.Add(`{"a": null, "a": "hidden", "[": "direct"}`, "[", "")
	f.Fuzz(func(t *testing.T, text, a, b string) {
		if rules, err := (&Definition{ToolExposure: json.RawMessage(text)}).exposureRules(); err == nil {
			exposureOf(rules, a)
		}
		if schema := objectSchema(json.RawMessage(text)); !json.Valid(schema) {
			t.Errorf("the schema became %s", schema)
		}
		names := toolNames("s", []remoteTool{{Name: a}, {Name: b}})
		if names[a] != Identifier(names[a]) || len(names[a]) > maxName || a != b && names[a] == names[b] {
			t.Errorf("the names became %q", names)
		}
		_, _ = (&remotePrompt{}).bind(splitArguments(a))
	})
}
