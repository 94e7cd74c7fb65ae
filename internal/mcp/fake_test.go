package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const (
	exactJSON = `{"z":12345678901234567890,"a":null,"list":[],"object":{},"n":1.0}`
	// exactResult has the arguments as they were sent, and names those that the schema lacks.
	exactResult = "applied error=false " + exactJSON + "[mcp__s__echo ran, but it has no argument list, n, " +
		"object; it takes a, z.]"
	exactSchema = `{"type":"object","properties":{"z":{"type":"integer","maximum":18446744073709551615},"a":{"type":"string"}}}`
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, Cursor string
		Arguments    json.RawMessage
		Meta         struct{ ProgressToken string } `json:"_meta"`
	}
	Result, Error json.RawMessage
}

// fake is a server written by hand, so that it can break the rules.
type fake struct {
	// tools are names beside the usual ones, and number is how many more to make up.
	tools  []string
	number int
	notify func(method string)
	// asking and held are the calls that wait for the answer to the server's question.
	asking, held json.RawMessage
}

// question plays a server that holds one call, and asks the user during another.
func (f *fake) question(m message) (lines string, handled bool) {
	reply := func(id json.RawMessage, what string) string {
		if id == nil {
			return ""
		}
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id, text(what))
	}
	switch {
	case strings.Contains(string(m.Params.Arguments), `"hold"`):
		f.held = m.ID
		return fmt.Sprintf(
			`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%q,"progress":1,"message":"held"}}`,
			m.Params.Meta.ProgressToken), true
	case strings.Contains(string(m.Params.Arguments), `"ask"`):
		f.asking = m.ID
		return `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"May I?","requestedSchema":{"type":"object","properties":{}}}}`, true
	case string(m.ID) == `"q"`:
		lines = reply(f.asking, string(m.Result)+string(m.Error)) + reply(f.held, "released")
		f.held = nil
		return lines, true
	}
	return "", false
}

func text(s string) string {
	quoted, _ := json.Marshal(s)
	return `{"content":[{"type":"text","text":` + string(quoted) + `}]}`
}

// answer returns the reply to a message, if it gets one.
func (f *fake) answer(m message) string {
	if lines, handled := f.question(m); handled {
		return lines
	}
	result := ""
	switch m.Method {
	case "initialize":
		result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`
	case "tools/list":
		result = f.list(m.Params.Cursor)
	case "tools/call":
		result = f.call(m.Params.Name, string(m.Params.Arguments))
	}
	if result == "" {
		return ""
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, m.ID, result)
}

// list has two pages, of which the second points to itself.
func (f *fake) list(cursor string) string {
	tools := []string{`{"name":"echo","annotations":{"readOnlyHint":true},"inputSchema":` + exactSchema + `}`}
	if cursor != "" {
		tools = []string{`{"name":"do","inputSchema":{"$schema":"http://json-schema.org/draft-04/schema#"}}`}
		for _, name := range f.tools {
			tools = append(tools, fmt.Sprintf(`{"name":%q}`, name))
		}
		for n := range f.number {
			tools = append(
				tools,
				fmt.Sprintf(`{"name":"item_%d","description":"Handles the topic t%[1]d. %s"}`, n,
					strings.Repeat("More. ", 40)),
			)
		}
	}
	return `{"tools":[` + strings.Join(tools, ",") + `],"nextCursor":"again"}`
}

func (f *fake) call(tool, arguments string) string {
	var args struct{ What string }
	_ = json.Unmarshal([]byte(arguments), &args)
	switch args.What {
	case "":
		return `{"content":[],"structuredContent":` + arguments + `}`
	case "name":
		return text("I am " + tool)
	case "pid":
		return text(fmt.Sprint("pid ", os.Getpid()))
	case "env":
		return text(strings.Join(os.Environ(), "\n"))
	case "huge":
		return strings.Replace(text(strings.Repeat("é", 500_000)), "{", `{"isError":true,`, 1)
	case "odd":
		return `{"content":[{"type":"text","text":"kept"},{"type":"video"},{"type":"image","data":"?"}]}`
	case "leak":
		fmt.Fprintln(os.Stderr, "bad token", os.Getenv("FORGE_TOKEN"))
		os.Exit(1)
	case "change":
		f.tools = []string{"fresh"}
		f.notify("notifications/tools/list_changed")
		return text("changed")
	case "die":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	}
	return ""
}

// serveStdio is the fake's main. Each argument is a quirk, or else a tool's name.
func serveStdio(args []string) {
	f := &fake{notify: func(method string) { fmt.Printf(`{"jsonrpc":"2.0","method":%q}`+"\n", method) }}
	for _, arg := range args {
		switch quirk, value, _ := strings.Cut(arg, "="); quirk {
		case "many":
			f.number = 500
		case "noisy":
			fmt.Print("Welcome!\n\n{\"level\":\"info\"}\n")
			fmt.Fprint(os.Stderr, strings.Repeat("log line\n", 200_000))
		case "mute":
			_, _ = io.Copy(io.Discard, os.Stdin)
			return
		case "broken":
			f.call("", `{"what":"die"}`)
		case "cling": // it and a child of its own hold a pipe open, and heed only SIGKILL
			child := exec.Command("/bin/sh", "-c", `trap '' TERM; exec >"$0"; echo up; sleep 600`, value)
			defer func() { _ = child.Wait() }()
			_ = child.Start()
			if runtime.GOOS == "linux" { // and so does a daemon
				daemon := exec.Command(child.Path, child.Args[1], `trap '' TERM; exec >"$0"; echo up; exec sleep 60`,
					value)
				daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
				_ = daemon.Start()
			}
		default:
			f.tools = append(f.tools, arg)
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m message
		_ = json.Unmarshal(lines.Bytes(), &m)
		if reply := f.answer(m); reply != "" {
			fmt.Print(reply + "\r\n")
		}
	}
}

// site is the fake over HTTP.
type site struct {
	*httptest.Server
	mu sync.Mutex
	// guard may answer a request in the fake's place.
	guard           func(http.ResponseWriter, *http.Request) (answered bool)
	session, calls  int
	events          bool
	forgottenStatus int
}

func newSite(t *testing.T, s *site) *site {
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guard != nil && s.guard(w, r) {
		return
	}
	var m message
	_ = json.NewDecoder(r.Body).Decode(&m)
	reply := (&fake{}).answer(m)
	switch {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case m.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.session))
	case r.Header.Get("Mcp-Session-Id") != fmt.Sprint(s.session):
		w.WriteHeader(s.forgottenStatus)
		return
	case m.Method == "tools/call":
		s.calls++
	}
	switch {
	case reply == "":
		w.WriteHeader(http.StatusAccepted)
	case s.events:
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: message\ndata: %s\n\n", reply)
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, reply)
	}
}
