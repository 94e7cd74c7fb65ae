package testmodel

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// Command is the "model" command of a script test, which must also call [Setup]:
//
//	model FILE          add FILE's replies; the first use starts the server, and sets [Server.Env] and $MODEL_URL
//	model wait GATE     wait until a reply reaches the gate
//	model release GATE  open the gate
//	model requests N    check that exactly N requests have come
//	model request [N]   print request N, or the last, as [Request.String] does
//	model body [N]      print its body as it was sent
//
// The test fails at its end if a request was refused.
func Command(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 || len(args) > 2 {
		ts.Fatalf("usage: model FILE | wait GATE | release GATE | requests N | request [N] | body [N]")
	}
	s := serverOf(ts)
	requests := s.Requests()
	arg := strings.Join(args[1:], "")
	switch args[0] {
	case "wait":
		select {
		case <-s.Reached(arg):
		case <-time.After(time.Minute):
			ts.Fatalf("no reply reached gate %q", arg)
		}
	case "release":
		s.Release(arg)
	case "requests":
		if arg != strconv.Itoa(len(requests)) {
			ts.Fatalf("the model has had %d requests", len(requests))
		}
	case "request":
		_, _ = ts.Stdout().Write([]byte(nth(ts, requests, arg).String()))
	case "body":
		_, _ = ts.Stdout().Write(slices.Concat(nth(ts, requests, arg).Body, []byte("\n")))
	default:
		ts.Check(s.Add(ts.ReadFile(args[0])))
	}
}

type slotKey struct{}

// Setup prepares one script's environment for [Command].
func Setup(env *testscript.Env) {
	var s *Server
	env.Values[slotKey{}] = &s
	env.Defer(func() {
		if s == nil {
			return
		}
		s.Close()
		if err := s.Err(); err != nil {
			env.T().Fatal(err)
		}
	})
}

func serverOf(ts *testscript.TestScript) *Server {
	slot := ts.Value(slotKey{}).(**Server)
	if *slot == nil {
		*slot = Serve(&Model{})
		for _, variable := range append((*slot).Env(), "MODEL_URL="+(*slot).URL) {
			name, value, _ := strings.Cut(variable, "=")
			ts.Setenv(name, value)
		}
	}
	return *slot
}

func nth(ts *testscript.TestScript, requests []*Request, arg string) *Request {
	n, err := len(requests), error(nil)
	if arg != "" {
		n, err = strconv.Atoi(arg)
	}
	if err != nil || n < 1 || n > len(requests) {
		ts.Fatalf("no such request: the model has had %d", len(requests))
	}
	return requests[n-1]
}
