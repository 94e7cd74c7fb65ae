package app_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"smith.example/smith/internal/app"
	"smith.example/smith/internal/testing/testrig"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

const childVariable = "SMITH_TEST_CHILD"

// payer answers each prompt with two calls that are named after it, and then stops.
type payer struct{}

func (payer) Stream(_ context.Context, request *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	last := request.Messages[len(request.Messages)-1]
	if last.Role == llm.ToolResult {
		return llm.TextMessage(llm.Assistant, "paid"), nil
	}
	call := func(suffix string) llm.Block {
		return llm.Block{
			Type: llm.ToolCall,
			ID:   last.Text() + suffix,
			Name: "pay",
			Text: fmt.Sprintf(`{"to":%q}`, last.Text()+suffix),
		}
	}
	return &llm.Message{Content: []llm.Block{call("a"), call("b")}}, nil
}

func payingRig(t *testing.T, dir string) *rig {
	pay := plugin.Tool{Name: "pay", Description: "pay", Parameters: []byte(`{"type":"object"}`)}
	pay.Execute = func(_ context.Context, _ plugin.Call, args json.RawMessage) (plugin.Result, error) {
		_, err := fmt.Printf("effect %s\n", args)
		return plugin.Text("sent"), err
	}
	return &rig{&testrig.Rig{TB: t, Options: app.Options{
		Dir: dir, Env: []string{"HOME=" + filepath.Join(dir, "home")}, SessionID: "killed",
		Models: app.ModelOptions{Provider: payer{}}, Plugins: app.PluginOptions{Tools: []plugin.Tool{pay}},
	}}}
}

// payUntilKilled is a careless script: it starts from its first job each time,
// and continues past whatever is unknown.
func payUntilKilled(r *rig) {
	s := r.OpenLatest()
	if s.Snapshot().Blocked != "" {
		s.Act(session.Action{Kind: session.Decide, Evidence: session.Unknown})
	}
	s.Act(session.Action{Kind: session.Resume})
	for n := 0; ; n++ {
		job := fmt.Sprint("job", n)
		receipt := s.Send(session.Submission{Text: job, Key: job})
		if !receipt.Repeated {
			fmt.Println("admitted", job)
		}
		s.Wait(receipt)
	}
}

func TestRealKillsAtRandomMomentsLoseNothingAndRepeatNothing(t *testing.T) {
	if dir := os.Getenv(childVariable); dir != "" {
		payUntilKilled(payingRig(t, dir))
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	var heard []string
	for range 12 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		child.Env = append(os.Environ(), childVariable+"="+dir)
		out, err := child.StdoutPipe()
		if err = cmp.Or(err, child.Start()); err != nil {
			t.Fatal(err)
		}
		for lines, left := bufio.NewScanner(out), 1+random.IntN(4); lines.Scan(); {
			if slices.Contains(heard, lines.Text()) {
				t.Errorf("twice: %s", lines.Text())
			}
			heard = append(heard, lines.Text())
			if left--; left == 0 {
				time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
				_ = child.Process.Kill() // Wait tells how it ended
			}
		}
		if err := child.Wait(); child.ProcessState.Exited() {
			t.Fatalf("it ended by itself (%v), after:\n%s", err, strings.Join(heard, "\n"))
		}
	}

	r := payingRig(t, dir)
	s := r.OpenLatest()
	s.Act(session.Action{Kind: session.Abandon})
	var recorded []string
	for _, entry := range s.View(session.Query{Context: true}).Context {
		switch {
		case entry.IsPrompt():
			recorded = append(recorded, "admitted "+entry.Message.Text())
		case entry.Evidence == session.Applied || entry.Evidence == session.Unknown:
			recorded = append(recorded, fmt.Sprintf(`effect {"to":%q}`, entry.Message.CallID))
		}
	}
	for _, line := range heard {
		if !slices.Contains(recorded, line) {
			t.Errorf("the session does not have: %s", line)
		}
	}
	s.MustClose()
	r.CheckReplay()
}
