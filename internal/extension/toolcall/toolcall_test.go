package toolcall_test

import (
	"encoding/json"
	"strings"
	"testing"

	"smith.example/smith/internal/extension/toolcall"
)

func tool(t testing.TB, called string) toolcall.Tool {
	schemas := map[string]string{
		"bash": `"command":{"type":"string"},"timeout":{"type":"number"},"background":{"type":"boolean"},
			"allow":{"type":"array","items":{"type":"string"}}},"required":["command"]`,
		"read":  `"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["path"]`,
		"write": `"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]`,
		"edit": `"path":{"type":"string"},"edits":{"type":"array","items":{"type":"object","required":["oldText","newText"],
			"properties":{"oldText":{"type":"string"},"newText":{"type":"string"},"replaceAll":{"type":"boolean"}}}}},"required":["path","edits"]`,
		"grep":        `"pattern":{"type":"string"},"glob":{"type":"string"},"ignoreCase":{"type":"boolean"},"context":{"type":"integer"}}`,
		"job":         `"action":{"type":"string"},"timeout":{"type":"number"}}`,
		"fetch":       `"url":{"type":"string"},"raw":{"type":"boolean"}}`,
		"agent":       `"prompt":{"type":"string"}}`,
		"apply_patch": `"input":{"type":"string"}},"required":["input"]`,
		"open":        `"id":{"type":"integer"}},"additionalProperties":true`,
		"issue": `"id":{"anyOf":[{"type":"integer"},{"type":"null"}]},"state":{"$ref":"#/$defs/state"},"loop":{"$ref":"#/$defs/loop"},
			"input":{"type":"object"},"either":{"type":["string","integer"]}},
			"$defs":{"state":{"type":"string","enum":["in_progress"]},"loop":{"$ref":"#/$defs/loop"}}`,
	}
	var names []string
	for name := range schemas {
		names = append(names, name)
	}
	found := toolcall.Tool{Name: toolcall.Name(called, names), CalledAs: called, Dir: "/project"}
	if err := json.Unmarshal(
		[]byte(`{"type":"object","properties":{`+schemas[found.Name]+`}`), &found.Schema,
	); err != nil {
		t.Fatal(called, err)
	}
	return found
}

func TestArguments(t *testing.T) {
	for _, c := range [][3]string{
		{"read", `{ "path": "a", "offset": 2 }`, `{ "path": "a", "offset": 2 }`},
		{"read", `{"path":["a"],"offset":" 2","limit":"null"}`, `{"offset":2,"path":"a"}`},
		{"read", `{"path":1.10,"limit":null,"other":null}`, `{"path":"1.10"}`},
		{"read", `{"path":"a","offset":"two"}`, `{"path":"a","offset":"two"}`},
		{"functions.read:0", `"{\"path\":\"a\"}"`, `{"path":"a"}`},
		{"read<|channel|>commentary", "```json\n{\"path\":\"a\"}\n```", "{\"path\":\"a\"}\n"},
		{"Read", `{"name":"Read","arguments":"{\"file_path\":\"a\"}"}`, `{"path":"a"}`},
		{"read_file", `[{"parameters":{"Path":"a","start_line":3,"end_line":"4"}}]`,
			`{"limit":2,"offset":3,"path":"a"}`},
		{"read", `{"path":null,"file_path":"a"}`, `{"path":"a"}`},
		{"read", `{"path":"a","file_path":"b"}`, `path is given twice, with different values; give it once, as path`},
		{"read", `{"path":`, `{"path":`},
		{"write", "{\"path\":\"a\",\"content\":\"x\\\"\n\"}", `{"path":"a","content":"x\"\u000a"}`},
		{"write", `{"path":"a","content":{"z": 1, "a": 2},"append":false}`,
			`{"content":"{\"z\": 1, \"a\": 2}","path":"a"}`},
		{"write", `{"path":"a","content":"","append":true}`,
			`{"path":"a","content":"","append":true} undeclared append`},
		{"Edit", `{"file_path":"a","old_string":"b","new_string":"","replace_all":"True"}`,
			`{"edits":[{"newText":"","oldText":"b","replaceAll":true}],"path":"a"}`},
		{"edit", `{"path":"a","edits":"{\"oldText\":\"b\",\"newText\":\"c\"}","replaceAll":true}`,
			`{"edits":[{"newText":"c","oldText":"b","replaceAll":true}],"path":"a"}`},
		{"edit", `{"path":"a","edits":[{"oldText":"b","newText":"c","line":1}]}`,
			`{"path":"a","edits":[{"oldText":"b","newText":"c","line":1}]} undeclared edits[].line`},
		{"Grep", `{"pattern":"x","include":"*.go","-i":1,"-n":true,"-A":3,"-B":1}`,
			`{"context":3,"glob":"*.go","ignoreCase":true,"pattern":"x"}`},
		{"grep", `{"query":"x","case_sensitive":false}`, `{"ignoreCase":true,"pattern":"x"}`},
		{"Bash", `{"command":"x","timeout":120000,"run_in_background":true,"description":"y"}`,
			`{"background":true,"command":"x","timeout":120}`},
		{"bash", `{"command":"x","timeout":1800,"allow":"net"}`, `{"allow":["net"],"command":"x","timeout":1800}`},
		{"bash", `{"command":"x","timeout":120000}`, `{"command":"x","timeout":120}`},
		{"bash", `{"command":"x","timeout":"5000"}`, `{"command":"x","timeout":5}`},
		{"bash", `{"command":"x","timeout":7200}`, `{"command":"x","timeout":7200}`},
		{"bash", `{"command":"x","timeout":36000,"background":true}`,
			`{"command":"x","timeout":36000,"background":true}`},
		{"execute_bash", `{"command":"x","timeout":1200}`, `{"command":"x","timeout":1200}`},
		{"job", `{"action":"wait","timeout":30000}`, `{"action":"wait","timeout":30}`},
		{"exec_command", `{"cmd":"x","shell":"/bin/bash","tty":false}`, `{"command":"x"}`},
		{"exec_command", `{"cmd":"x","shell":"fish"}`, `{"command":"x","shell":"fish"} undeclared shell`},
		{"spawn_agent", `{"message":"x","fork_context":false}`, `{"prompt":"x"}`},
		{"webfetch", `{"url":"u","format":"html","timeout":9}`, `{"raw":true,"url":"u"} ignored timeout`},
		{"view", `{"path":"a","view_range":[3,4]}`, `{"limit":2,"offset":3,"path":"a"}`},
		{"bash", `{"command":"[ \"$x\" ]"}`, `{"command":"[ \"$x\" ]"}`},
		{"shell", `{"command":["bash","-lc","a; b"],"workdir":"my dir","timeout_ms":1500}`,
			`{"command":"cd 'my dir' || exit\na; b","timeout":1.5}`},
		{"exec_command", `{"cmd":["echo","a b","$c"],"cwd":"-","yield_time_ms":1}`,
			`{"command":"cd ./- && echo 'a b' '$c'"} ignored yield_time_ms`},
		{"bash", `{"command":"a","workdir":"/project/"}`, `{"command":"a"}`},
		{"bash", `{"command":"a || b && c","workdir":"~/d"}`, `{"command":"cd ~/./d || exit\na || b && c"}`},
		{"bash", `{"command":"a <<E\n;\nE","workdir":"d"}`, `{"command":"cd d && a <<E\n;\nE"}`},
		{"apply_patch", "*** Begin Patch\n", `{"input":"*** Begin Patch\n"}`},
		{"apply_patch", `{"patchText":"p"}`, `{"input":"p"}`},
		{"open", `{"id":"1","ID":null,"input":{}}`, `{"ID":null,"id":1,"input":{}}`},
		{"issue", `{"id":"12345678901234567890","state":"In Progress","either":"1","loop":1}`,
			`{"either":"1","id":12345678901234567890,"loop":1,"state":"in_progress"}`},
		{"issue", `{"id":null,"input":{"id":"1"}}`, `{"id":null,"input":{"id":"1"}}`},
	} {
		target := tool(t, c[0])
		arguments, err := target.Normalize(target.Unwrap(c[1]))
		got := arguments.Text
		if len(arguments.Undeclared) > 0 {
			got += " undeclared " + strings.Join(arguments.Undeclared, " ")
		}
		if len(arguments.Ignored) > 0 {
			got += " ignored " + strings.Join(arguments.Ignored, " ")
		}
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%s %s\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNameNeverGuesses(t *testing.T) {
	known := []string{"bash", "shell", "my_tool", "myTool", "find"}
	for called, want := range map[string]string{"Shell": "shell", "Glob": "find", "MyTool": "MyTool", "Read": "Read",
		"server.find": "server.find", "": ""} {
		if got := toolcall.Name(called, known); got != want {
			t.Errorf("%q is taken for %q, not %q", called, got, want)
		}
	}
}

func FuzzValidArgumentsStayValid(f *testing.F) {
	f.Add(`{"file_path":"a","edits":"[{\"old\":1}]","replace_all":0}`)
	f.Add("```\n{\"args\":{\"cmd\":[\"a\",\"b\"],\"workdir\":\"~/x\",\"timeout_ms\":\"1e308\"}}```")
	tools := []toolcall.Tool{
		tool(f, "edit"),
		tool(f, "shell"),
		tool(f, "grep"),
		tool(f, "read"),
		tool(f, "issue"),
		tool(f, "apply_patch"),
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, target := range tools {
			arguments, _ := target.Normalize(target.Unwrap(text))
			if json.Valid([]byte(text)) && strings.HasPrefix(text, "{") && !json.Valid([]byte(arguments.Text)) {
				t.Errorf("%s: %q became %q", target.Name, text, arguments.Text)
			}
		}
	})
}
