package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/frontend/web"
	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/session"
)

func (s *server) origin() string { return "http://" + s.address.String() }

func (s *server) code(access web.Access) string {
	_, code, _ := strings.Cut(s.page.Address(access), "#code=")
	return code
}

// ask makes a request. An empty host is the server's own.
func (s *server) ask(method, path, host, origin, body string) (status int, header http.Header, text string) {
	request := check.Must(http.NewRequestWithContext(s.Context(), method, s.origin()+path, strings.NewReader(body)))
	if request.Host = host; origin != "" {
		request.Header.Set("Origin", origin)
	}
	response, err := http.DefaultClient.Do(request)
	check.NoError(s, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(check.Must(io.ReadAll(response.Body)))
}

// connect says hello, and returns a function that sends a message, if any, and reads up to one that holds a text.
func (s *server) connect(hello map[string]any) func(send, until string) string {
	socket, _, err := websocket.Dial(s.Context(), s.origin()+"/connect", //nolint:bodyclose // the library closes it
		&websocket.DialOptions{HTTPHeader: http.Header{"Origin": {s.origin()}}})
	check.NoError(s, err)
	s.Cleanup(func() { _ = socket.CloseNow() })
	check.NoError(s, socket.Write(s.Context(), websocket.MessageText, check.Must(json.Marshal(hello))))
	return func(send, until string) string {
		s.Helper()
		if send != "" {
			check.NoError(s, socket.Write(s.Context(), websocket.MessageText, []byte(send)))
		}
		for {
			_, message, err := socket.Read(s.Context())
			if check.NoError(s, err); strings.Contains(string(message), until) {
				return string(message)
			}
		}
	}
}

func (s *server) token(access web.Access) string {
	_, _, token := s.ask("POST", "/login", "", s.origin(), s.code(access))
	return token
}

func TestACodeLogsInOnceAndOnlyFromThePage(t *testing.T) {
	t.Parallel()
	s := start(testrig.New(t, ""), nil)
	code, own := s.code(web.Full), s.origin()
	for _, c := range []struct {
		method, path, host, origin, body string
		status                           int
	}{
		{"GET", "/", "", "", "", http.StatusOK},
		{"GET", "/", "localhost:9", "", "", http.StatusOK},
		{"GET", "/", "rebound.test", "", "", http.StatusMisdirectedRequest},
		{"GET", "/../web.go", "", "", "", http.StatusNotFound},
		{"GET", "/connect", "", "", "", http.StatusForbidden},
		{"GET", "/connect", "", "http://127.0.0.1:3000", "", http.StatusForbidden},
		{"POST", "/login", "", "", code, http.StatusForbidden},
		{"POST", "/login", "", "null", code, http.StatusForbidden},
		{"POST", "/login", "", "http://127.0.0.1:3000", code, http.StatusForbidden},
		{"POST", "/login", "rebound.test", "http://rebound.test", code, http.StatusMisdirectedRequest},
		{"POST", "/login", "", own, "", http.StatusUnauthorized},
		{"POST", "/login", "", own, code[1:], http.StatusUnauthorized},
		{"POST", "/login", "", own, code, http.StatusOK},
		{"POST", "/login", "", own, code, http.StatusUnauthorized},
	} {
		status, header, _ := s.ask(c.method, c.path, c.host, c.origin, c.body)
		check.Equal(t, status, c.status, fmt.Sprint(c))
		check.Equal(t, header.Get("Set-Cookie"), "")
		if status == http.StatusOK {
			check.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		}
	}
	for _, token := range []string{"", s.code(web.Full)} {
		check.Equal(t, s.connect(map[string]any{"token": token})("", ""), `{"access":"none"}`+"\n")
	}
}

func TestACodeExpires(t *testing.T) {
	t.Parallel()
	s := start(testrig.New(t, ""), nil)
	synctest.Test(t, func(t *testing.T) { // whose clock jumps
		for age, status := range map[time.Duration]int{
			14 * time.Minute: http.StatusOK, 16 * time.Minute: http.StatusUnauthorized,
		} {
			request := httptest.NewRequest(http.MethodPost, s.origin()+"/login", strings.NewReader(s.code(web.Full)))
			request.Header.Set("Origin", s.origin())
			time.Sleep(age)
			response := httptest.NewRecorder()
			s.page.ServeHTTP(response, request)
			check.Equal(t, response.Code, status)
		}
	})
}

func TestAWatcherChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(testrig.New(t, "say hello"), nil)
	own := s.Adopt(s.pool.Open(t.Context(), app.Target{SessionID: "one"}))
	own.Ask("hi")
	before, token := own.Snapshot().Cursor, s.token(web.Watch)
	talk := s.connect(map[string]any{"token": token, "session": "one"})
	check.Contains(t, talk("", `"state"`), "hello", `"readOnly":true`)
	for kind := range strings.FieldsSeq("submit shell abort act commands pick preview review") {
		check.Contains(t, talk(`{"id":1,"type":"`+kind+`","text":"/name x","action":{"kind":"abandon"}}`, `"reply":1`),
			"can only watch")
	}
	check.Equal(t, own.Snapshot().Cursor, before)
	for _, hello := range []map[string]any{
		{"session": "two", "create": true, "tree": "two"}, {"session": "../one", "child": true}, {"session": "one", "child": true},
	} {
		hello["token"] = token
		check.Contains(t, s.connect(hello)("", `"error"`), hello["session"].(string))
	}
}

func TestCommandsCannotReachThePage(t *testing.T) {
	t.Parallel()
	s := start(testrig.New(t, ""), nil)
	_, port, _ := strings.Cut(s.address.String(), ":")
	for _, rules := range []string{"net", "port:" + port, "net:localhost net:127.0.0.1 port:" + port} {
		other := testrig.New(t, "") // as another smith on the machine would be
		other.Options.Workspace.Allow = strings.Fields(rules)
		for _, host := range []string{"127.0.0.1", "localhost"} {
			command := &session.ShellCommand{Command: "exec 3<>/dev/tcp/" + host + "/" + port}
			result := other.Current().Act(session.Action{Kind: session.RunShell, Shell: command}).Shell
			check.Contains(t, result.Output, "Permission denied", "smith's own web page")
		}
	}
}

func TestAShellCommandStaysInTheSandbox(t *testing.T) {
	t.Parallel()
	s := start(testrig.New(t, ""), nil)
	s.Write(s.Home+"/.ssh/id", "private")
	talk := s.connect(map[string]any{"token": s.token(web.Full), "session": "one", "create": true})
	talk("", `"state"`)
	check.Lacks(t, talk(`{"id":1,"type":"shell","text":"!cd; cat .ssh/i?; touch .ssh/made"}`, `class=\"shell\"`), "private")
	if _, err := os.Stat(s.Home + "/.ssh/made"); err == nil {
		t.Error("the command wrote outside the project")
	}
	check.Contains(t, talk(`{"id":3,"type":"submit","session":"two","text":"hi"}`, `"reply":3`), "another session")
	check.Contains(t, talk(`{"id":2,"type":"act","action":{"kind":"append"}}`, `"reply":2`), "no action")
}

func TestWorkThatWasCutOffIsDecidedOnThePage(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, "call bash {\"command\": \"echo begun; sleep 600\"}\n---\nsay Continued.")
	r.Options.SessionID, r.Options.Workspace.Allow = "one", []string{"partial"}
	_, updates, err := r.Current().Observe(t.Context(), session.Watch{Live: true})
	check.NoError(t, err)
	r.Send(session.Submission{Text: "go"})
	for update := range updates {
		if update.Progress != nil {
			break
		}
	}
	r.CloseCurrent()
	s := start(r, nil)
	talk := s.connect(map[string]any{"token": s.token(web.Full), "session": "one"})
	check.Contains(t, talk("", `"state"`), "was cut off", "Did this take effect?")
	talk(`{"id":1,"type":"act","action":{"kind":"decide","evidence":"applied"}}`, "Continued.")
}

func TestOnlyAnAddressForOtherMachinesGetsAQRCode(t *testing.T) {
	t.Parallel()
	check.Equal(t, len(web.QRCode("http://127.0.0.1:7433/#code=A")), 0)
	lines := web.QRCode("https://laptop.test:7433/#code=" + strings.Repeat("A", 26))
	check.Equal(t, len(lines), (33+8+1)/2) // version 4, with its margin
	check.Contains(t, lines[2], "    █▀▀▀▀▀█ ", " █▀▀▀▀▀█    ")
}
