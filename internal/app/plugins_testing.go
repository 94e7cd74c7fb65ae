package app

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/ui"
	"smith.example/smith/llm"
	"smith.example/smith/session"
)

// PluginReport is what [TestPlugin] found.
type PluginReport struct {
	Name string `json:"name"`
	// Registers lists what the plugin adds, such as "tool greet".
	Registers []string     `json:"registers"`
	Tests     []PluginTest `json:"tests"`
}

// PluginTest is the outcome of one test. Failure is empty if it passed.
type PluginTest struct {
	Name    string   `json:"name"`
	Failure string   `json:"failure,omitempty"`
	Printed []string `json:"printed,omitempty"`
}

// TestPlugin loads the plugin at path, with the capabilities that it declares,
// and runs its *_test.lua files. Each test has a new session in an empty
// project, with no other plugin of the user's and no model.
func TestPlugin(ctx context.Context, o Options, path string) (PluginReport, error) {
	e, err := Load(o)
	if err != nil {
		return PluginReport{}, err
	}
	subject, err := install.Read(e.Config.Path(path))
	if err != nil {
		return PluginReport{}, err
	}
	if unix.Access(e.Config.CacheDir, unix.W_OK) != nil { // as when the agent runs this in the sandbox
		cache, err := os.MkdirTemp("", "smith-plugin-cache-")
		if err != nil {
			return PluginReport{}, err
		}
		defer os.RemoveAll(cache)
		o.Env = append(slices.Clip(e.Config.Environ()), "XDG_CACHE_HOME="+cache)
	}
	report := PluginReport{Name: subject.Name}
	loaded, err := askScratch(ctx, o, subject.Path, session.PluginQuery{Plugins: true})
	if err != nil {
		return report, err
	}
	registered := loaded.Plugins[len(loaded.Plugins)-1].Registered
	for _, kind := range slices.Sorted(maps.Keys(registered)) {
		for _, name := range registered[kind] {
			report.Registers = append(report.Registers, strings.TrimSpace(kind+" "+name))
		}
	}
	for _, file := range subject.Tests() {
		if err := report.runFile(ctx, o, file); err != nil {
			return report, err
		}
	}
	return report, nil
}

// runFile runs the tests of one file, each of which loads as a command.
func (r *PluginReport) runFile(ctx context.Context, o Options, file string) error {
	loaded, err := askScratch(ctx, o, file, session.PluginQuery{Commands: true})
	if err != nil {
		return err
	}
	for _, command := range loaded.Commands {
		if !strings.HasPrefix(command.Name, install.TestCommandPrefix) {
			continue
		}
		test := PluginTest{Name: command.Description}
		run := func(s session.Session) error { return test.run(ctx, s, command.Name) }
		if err := inScratch(ctx, o, file, run); err != nil {
			return err
		}
		r.Tests = append(r.Tests, test)
	}
	return nil
}

func (t *PluginTest) run(ctx context.Context, s session.Session, command string) error {
	_, updates, err := s.Observe(ctx, session.Watch{Live: true})
	if err != nil {
		return err
	}
	receipt, err := s.Submit(ctx, session.Submission{Text: "/" + command})
	if err != nil {
		return err
	}
	for update, err := range updates {
		if err != nil {
			return err
		}
		var notice ui.Notice
		if d := update.Display; d != nil && d.Slot == ui.NoticeSlot && json.Unmarshal(d.Value, &notice) == nil {
			t.Printed = append(t.Printed, notice.Text)
		}
		isEnd := func(e session.Event) bool { return e.Type == session.WorkClosed && e.Work.ID == receipt.ID }
		if slices.ContainsFunc(update.Events, isEnd) {
			break
		}
	}
	outcome, err := session.Wait(ctx, s, receipt)
	t.Failure = outcome.Error
	return err
}

// inScratch runs fn in a session that has one plugin and leaves nothing behind.
func inScratch(ctx context.Context, o Options, plugin string, fn func(session.Session) error) error {
	root, err := os.MkdirTemp("", "smith-plugin-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	project := filepath.Join(root, "project")
	if err := os.MkdirAll(filepath.Join(project, ".git"), 0o700); err != nil {
		return err
	}
	env := o.Env
	if env == nil {
		env = os.Environ()
	}
	s, err := Open(ctx, Options{
		Dir:        project,
		Env:        append(slices.Clip(env), "XDG_DATA_HOME="+filepath.Join(root, "data")), // empty storage
		Settings:   o.Settings,
		SessionDir: filepath.Join(root, "sessions"),
		Workspace:  o.Workspace,
		Models:     ModelOptions{Provider: noModel{}},
		Plugins: PluginOptions{
			Paths:          []string{plugin},
			NoInstalled:    true,
			NoContextFiles: true,
			FlagTaken:      o.Plugins.FlagTaken,
		},
	})
	if err != nil {
		return err
	}
	return errors.Join(fn(s), s.Close())
}

func askScratch(
	ctx context.Context, o Options, plugin string, q session.PluginQuery,
) (view session.PluginView, err error) {
	err = inScratch(ctx, o, plugin, func(s session.Session) (err error) {
		view, err = session.AskPlugins(ctx, s, q)
		return err
	})
	return view, err
}

// noModel keeps a plugin's tests from spending money.
type noModel struct{}

func (noModel) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	return nil, errors.New("a plugin's tests have no model")
}
