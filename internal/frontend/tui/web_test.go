package tui_test

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/coder/websocket"

	"smith.example/smith/internal/testing/check"
)

func TestWebServesTheSessionInTheTerminal(t *testing.T) {
	x := newTerminal(t, 100, 40, "say Hello, phone.")
	x.start("")
	x.enter("/web 0.0.0.0:0")
	x.see("needs TLS; write /web 0.0.0.0:0 CERT KEY")
	x.enter("/web")
	x.see("#code=", "works once")
	address := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#code=(\w+)`).FindStringSubmatch(x.screen())
	origin, code := address[1], address[2]
	login := check.Must(http.NewRequest(http.MethodPost, origin+"/login", strings.NewReader(code)))
	login.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(login)
	check.NoError(t, err)
	defer response.Body.Close()
	token := string(check.Must(io.ReadAll(response.Body)))

	socket, _, err := websocket.Dial(t.Context(), origin+"/connect", //nolint:bodyclose // the library closes it
		&websocket.DialOptions{HTTPHeader: login.Header})
	check.NoError(t, err)
	talk := func(send, until string) {
		check.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(send)))
		for message := []byte{}; !strings.Contains(string(message), until); {
			_, message, err = socket.Read(t.Context())
			check.NoError(t, err)
		}
	}
	talk(`{"token":"`+token+`"}`, `"state"`)
	talk(`{"id":1,"type":"submit","text":"from the page"}`, "Hello, phone.")
	x.see("from the page", "Hello, phone.")
	x.gone("to stop")
	talk(`{"id":4,"type":"shell","text":"!echo two$?; sleep 600"}`, "two0")
	x.see("to stop")
	x.press("Escape")
	x.gone("to stop")
	talk(`{"id":2,"type":"submit","text":"/new Second"}`, `"title":"Second"`)
	x.enter("/name Third")
	talk(`{"id":3,"type":"commands"}`, `"title":"Third"`)
	x.enter("/web off")
	for err == nil {
		_, _, err = socket.Read(t.Context())
	}

	check.Lacks(t, x.lastRequest(), code, token)
	check.NoError(t, filepath.WalkDir(x.home, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // a temporary file may be gone
			check.Lacks(t, string(content), code, token)
		}
		return nil
	}))
}

func TestServePrintsTheAddressOnATerminal(t *testing.T) {
	x := newTerminal(t, 100, 40, "")
	x.launch("smith serve --web --socket ~/socket")
	x.see("the page is at http://127.0.0.1:", "#code=", "listening on")
	x.signal(syscall.SIGTERM)
}

func TestAUsersOwnWebCommandWins(t *testing.T) {
	x := newTerminal(t, 100, 40, "say Built.")
	x.write(".config/smith/prompts/web.md", "Build the site")
	x.start("")
	x.types("/we")
	x.see("Build the site")
	x.enter("b now")
	x.see("Built.")
	check.Contains(t, x.lastRequest(), "Build the site")
}
