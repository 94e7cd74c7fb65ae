//go:build linux

package bench

import (
	"crypto/rand"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"smith.example/smith/internal/testing/check"
)

// page sends what the web page's script sends. The server renders the HTML, so that counts; a browser does not.
func page(r *rig, j job) {
	defer r.serve("--web")()
	hello := object{"session": rand.Text(), "create": true}
	if j.resume {
		hello = object{"session": gjson.GetBytes(check.Must(r.smith("sessions", "--json").Output()), "0.id").Str}
	}
	socket := r.logIn(hello)
	defer socket.CloseNow() //nolint:errcheck // the job is done
	await := func(path string) gjson.Result {
		for {
			_, data, err := socket.Read(r.Context())
			check.NoError(r, err)
			message := gjson.ParseBytes(data)
			if message.Get("error").Exists() || message.Get(`notices.#(html%"*error*")`).Exists() {
				r.Fatal(message)
			}
			if message.Get(path).Exists() {
				return message
			}
		}
	}
	await("state")
	for i, text := range j.messages() {
		check.NoError(r, wsjson.Write(r.Context(), socket, object{"id": i + 1, "type": "submit", "text": text}))
		if isCommand(text) {
			await(`notices.#(id!="")`) // its output
			continue
		}
		for shown := await("entries"); shown.Get("state.busy").Bool(); {
			shown = await("state")
		}
	}
}

func (r *rig) logIn(hello object) *websocket.Conn {
	ask := r.smith("attach", "--web")
	ask.Stderr = nil // it warns of what the address allows
	address := string(check.Must(ask.Output()))
	origin, code, _ := strings.Cut(strings.TrimSpace(address), "/#code=")
	request := check.Must(http.NewRequestWithContext(r.Context(), http.MethodPost, origin+"/login",
		strings.NewReader(code)))
	request.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(request)
	check.NoError(r, err)
	defer response.Body.Close()
	hello["token"] = string(check.Must(io.ReadAll(response.Body)))
	options := &websocket.DialOptions{HTTPHeader: request.Header}
	socket, _, err := websocket.Dial(r.Context(), origin+"/connect", options) //nolint:bodyclose // Dial closes it
	check.NoError(r, err)
	socket.SetReadLimit(-1)
	check.NoError(r, wsjson.Write(r.Context(), socket, hello))
	return socket
}
