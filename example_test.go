package smith_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"smith.example/smith"
	"smith.example/smith/llm"
	"smith.example/smith/plugin"
	"smith.example/smith/session"
)

// echo stands in for a model: it calls the tool "weather" if it is asked about
// rain, and otherwise repeats the last message.
type echo struct{}

func (echo) Stream(_ context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	last := req.Messages[len(req.Messages)-1].Text()
	if last == "Will it rain?" {
		return &llm.Message{Content: []llm.Block{{Type: llm.ToolCall, ID: "1", Name: "weather", Text: "{}"}}}, nil
	}
	text := fmt.Sprintf("Message %d said: %s", len(req.Messages), last)
	emit(llm.Delta{Type: llm.Text, Text: text})
	return llm.TextMessage(llm.Assistant, text), nil
}

// offline returns options that touch none of the user's own files or keys.
func offline() (smith.Options, func()) {
	home, err := os.MkdirTemp("", "smith-example")
	if err != nil {
		log.Fatal(err)
	}
	options := smith.Options{Dir: home, Env: []string{"HOME=" + home}, Storage: smith.MemoryStorage()}
	options.Models.Provider = echo{}
	return options, func() { os.RemoveAll(home) }
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Submit returns once the prompt is durable, and Wait once it is answered.
func Example() {
	ctx := context.Background()
	options, cleanUp := offline() // or smith.Options{}, for the user's own model and sessions
	defer cleanUp()
	s := must(smith.Open(ctx, options))
	defer s.Close()

	receipt := must(s.Submit(ctx, session.Submission{Text: "hello", Key: "greeting"}))
	outcome := must(session.Wait(ctx, s, receipt))
	fmt.Println(outcome.Result, outcome.Text)

	again := must(s.Submit(ctx, session.Submission{Text: "hello", Key: "greeting"}))
	fmt.Println(again.Repeated, again.Outcome.Text)
	// Output:
	// done Message 1 said: hello
	// true Message 1 said: hello
}

func addWeather(options *smith.Options) {
	options.Plugins.Tools = []plugin.Tool{{
		Name: "weather", Description: "Gives the forecast", ReadOnly: true,
		Parameters: json.RawMessage(`{"type":"object"}`),
		Execute: func(context.Context, plugin.Call, json.RawMessage) (plugin.Result, error) {
			return plugin.Text("dry all day"), nil
		},
	}}
}

// A tool is a Go function.
func Example_tool() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	addWeather(&options)
	s := must(smith.Open(ctx, options))
	defer s.Close()

	fmt.Println(must(session.Do(ctx, s, session.Submission{Text: "Will it rain?"})).Text)
	// Output: Message 3 said: dry all day
}

// An observer that keeps its cursor misses nothing, even across a restart.
func Example_observe() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	s := must(smith.Open(ctx, options))
	must(session.Do(ctx, s, session.Submission{Text: "one"}))
	cursor := must(s.Inspect(ctx, session.Query{Snapshot: true})).Snapshot.Cursor
	must(session.Do(ctx, s, session.Submission{Text: "two"}))
	s.Close()

	options.Session = cursor.Session
	s = must(smith.Open(ctx, options))
	defer s.Close()
	snapshot, updates, err := s.Observe(ctx, session.Watch{From: cursor})
	for update, err := range must(updates, err) {
		for _, event := range must(update, err).Events {
			if event.Type == session.EntryAdded {
				fmt.Printf("%s: %s\n", event.Entry.Message.Role, event.Entry.Message.Text())
			}
		}
		if update.Cursor == snapshot.Cursor {
			break
		}
	}
	// Output:
	// user: two
	// assistant: Message 3 said: two
}

// A fork is a new session that shares history up to an entry.
func Example_fork() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	s := must(smith.Open(ctx, options))
	defer s.Close()
	first := must(session.Do(ctx, s, session.Submission{Text: "one"}))
	must(session.Do(ctx, s, session.Submission{Text: "two"}))

	fork := must(s.Fork(ctx, first.Answer))
	defer fork.Close()
	fmt.Println(must(session.Do(ctx, fork, session.Submission{Text: "another way"})).Text)
	fmt.Println(must(session.Do(ctx, s, session.Submission{Text: "three"})).Text)
	// Output:
	// Message 3 said: another way
	// Message 5 said: three
}

// A live observer gets the reply as it streams.
func Example_stream() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	s := must(smith.Open(ctx, options))
	defer s.Close()

	_, updates, err := s.Observe(ctx, session.Watch{Live: true})
	receipt := must(s.Submit(ctx, session.Submission{Text: "hello"}))
	for update, err := range must(updates, err) {
		if delta := must(update, err).Delta; delta != nil && delta.Type == llm.Text {
			fmt.Print(delta.Text)
		}
		for _, event := range update.Events {
			if event.Type == session.WorkClosed && event.Work.ID == receipt.ID {
				return
			}
		}
	}
	// Output: Message 1 said: hello
}

type careful struct{}

func (careful) Info() plugin.Info { return plugin.Info{Name: "careful", Version: "1"} }

func (careful) Hooks() []plugin.Hook {
	return []plugin.Hook{plugin.On(plugin.ToolCall,
		func(_ context.Context, _ plugin.Call, call plugin.ToolCallEvent) (*plugin.ToolCallAnswer, error) {
			return &plugin.ToolCallAnswer{Verdict: plugin.Verdict{Ask: call.ToolName == "weather"}}, nil
		})}
}

// A hook has the user asked about a call, and an observer answers.
func Example_permission() {
	ctx := context.Background()
	options, cleanUp := offline()
	defer cleanUp()
	options.Plugins.Plugins = []plugin.Plugin{careful{}}
	addWeather(&options)
	s := must(smith.Open(ctx, options))
	defer s.Close()

	_, updates, err := s.Observe(ctx, session.Watch{Answers: true})
	receipt := must(s.Submit(ctx, session.Submission{Text: "Will it rain?"}))
	for update, err := range must(updates, err) {
		update := must(update, err)
		if dialog := update.Dialog; dialog != nil && dialog.Kind == "confirm" && !dialog.Closed {
			answer := &session.Answer{Dialog: dialog.ID, Value: "yes"}
			must(s.Submit(ctx, session.Submission{Action: &session.Action{Kind: session.Reply, Answer: answer}}))
		}
		if update.Dialog != nil {
			fmt.Println(update.Dialog.Title)
			break
		}
	}
	fmt.Println(must(session.Wait(ctx, s, receipt)).Text)
	// Output:
	// Allow weather?
	// Message 3 said: dry all day
}
