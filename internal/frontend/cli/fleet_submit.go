package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"smith.example/smith/fleet"
	"smith.example/smith/internal/config"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/llm"
)

// submitFlags describe a task, or the defaults of those in a file.
type submitFlags struct {
	task    fleet.Task
	file    string
	plugins []string
}

func (s *submitFlags) define(flags *pflag.FlagSet) {
	t := &s.task
	flags.StringVar(&t.Repo, "repo", "", "the git `URL` that the task works on")
	flags.StringVar(&t.Rev, "rev", "", "its branch, tag or commit; the default `REV` is its HEAD")
	flags.BoolVar(&t.NoSubmodules, "no-submodules", false, "leave its submodules empty")
	flags.BoolVar(&t.NoLFS, "no-lfs", false, "leave pointers in place of its Git LFS files")
	flags.StringVar(&t.Setup, "setup", "", "prepare the checkout with `COMMAND`, and again after each move")
	flags.StringVar(&t.Until, "until", "", "keep the model working until `COMMAND` passes, or else fail the task")
	flags.StringVar(&t.Model, "model", "", "the task's `MODEL`; the default is the node's")
	flags.StringVar((*string)(&t.Thinking), "thinking", "", "the thinking `LEVEL`: "+llm.ListThinkingLevels())
	flags.IntVar(&t.MaxTurns, "max-turns", 0, "fail a task that needs more than `N` model requests")
	flags.Float64Var(&t.MaxCost, "max-cost", 0, "fail a task that has cost this many `USD` and is not done")
	flags.StringVar(&t.RequestKey, "request-key", "",
		"make it safe to submit again: a `KEY` seen before names its first task")
	flags.BoolVar(&t.GoOn, "go-on", false, "if a node dies during a command, continue without knowing its outcome")
	flags.StringArrayVarP(&s.plugins, "extension", "e", nil,
		"send the plugin at `PATH` with the task; a node must allow its hash")
	flags.StringVar(&s.file, "file", "", "submit a task for each line of JSON in `FILE`, or - for standard input")
}

// normalizeTask turns a task as it was typed into one that means the same on a node.
func normalizeTask(t fleet.Task) (fleet.Task, error) {
	model, thinking := cutThinking(t.Model)
	t.Model, t.Thinking = model, llm.ThinkingLevel(strings.ToLower(string(cmp.Or(t.Thinking, thinking))))
	t.Repo, t.Rev = strings.TrimSpace(t.Repo), strings.TrimSpace(t.Rev)
	if _, err := os.Stat(t.Repo); err == nil {
		t.Repo, _ = filepath.Abs(t.Repo) // it has just been found from there
	}
	return t, t.Check()
}

func (r *fleetRun) submit(ctx context.Context, args []string) error {
	if err := notEmpty(r.flags, "repo", "rev", "setup", "until", "model", "request-key", "file"); err != nil {
		return err
	}
	read := r.oneTask
	if r.submission.file != "" {
		read = r.tasksInFile
	}
	tasks, err := read(ctx, args)
	if err != nil {
		return err
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	r.noteWorkLeftOut(ctx, tasks)
	r.warnIfFull(ctx)
	for _, path := range r.submission.plugins {
		hash, err := r.fleet.SendPlugin(ctx, path)
		if err != nil {
			return err
		}
		for i := range tasks {
			tasks[i].Plugins = append(slices.Clip(tasks[i].Plugins), hash)
		}
	}
	if r.submission.file != "" {
		return r.submitAll(ctx, tasks)
	}
	receipt, err := r.fleet.Submit(ctx, tasks[0])
	if err != nil {
		return err
	} else if receipt.Repeated {
		r.warn("that request key was submitted before, as the task %s", receipt.ID)
	}
	if !r.wait {
		return r.report(receipt, receipt.ID+"\n")
	}
	if !receipt.Repeated {
		r.warn("queued as %s", receipt.ID)
	}
	defer r.warnIfNoNode(ctx, tasks[0])()
	return r.answer(ctx, receipt.ID)
}

// warnIfNoNode explains a wait that may be long.
func (r *fleetRun) warnIfNoNode(ctx context.Context, t fleet.Task) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() {
		if !r.fleet.CanRun(ctx, t) && ctx.Err() == nil {
			r.warn("no node that is running can take this yet; start one with `smith node`")
		}
	})
	return func() {
		cancel()
		asking.Wait()
	}
}

func (r *fleetRun) oneTask(ctx context.Context, args []string) ([]fleet.Task, error) {
	if r.submission.task.Repo == "" {
		return nil, usagef("smith fleet submit needs --repo, a git URL that the nodes can fetch")
	}
	if len(args) == 1 && strings.EqualFold(filepath.Ext(args[0]), ".jsonl") && isFileArgument("@"+args[0]) {
		return nil, usagef("%s looks like a file of tasks; pass it with --file", args[0])
	}
	in := *r.invocation
	if len(args) > 0 && !slices.Contains(args, "-") {
		// A loop that reads its prompts from standard input must get the rest of them.
		nothing, err := os.Open(os.DevNull)
		if err != nil {
			return nil, err
		}
		defer nothing.Close()
		in.stdin = nothing
	}
	prompts, err := in.prompts(ctx, args, "")
	switch {
	case err != nil:
		return nil, err
	case len(prompts) == 0:
		return nil, usagef(`no prompt was given; try: smith fleet submit --repo URL "fix the failing test"`)
	case len(prompts) > 1:
		return nil, usagef("a task has one prompt; put all of it in quotes")
	case len(prompts[0].Images) > 0:
		return nil, usagef("a task cannot have an image attached; commit it to the repository, and name its file")
	}
	r.submission.task.Prompt = prompts[0].Text
	task, err := normalizeTask(r.submission.task)
	return []fleet.Task{task}, err
}

// tasksInFile checks every line before any is submitted.
func (r *fleetRun) tasksInFile(ctx context.Context, args []string) (tasks []fleet.Task, err error) {
	if len(args) > 0 {
		return nil, usagef("--file holds the prompts, so %q has no place; drop one", plain.Excerpt(args[0], 40))
	}
	name := r.submission.file
	text, err := await(ctx, func() (string, error) { return r.readTaskFile(name) })
	if err != nil {
		return nil, usagef("cannot read the tasks: %v", err)
	}
	lineOfKey := map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); line == "" {
			continue
		}
		task := r.submission.task
		if task.RequestKey != "" {
			task.RequestKey = fmt.Sprintf("%s#%d", task.RequestKey, len(tasks)+1)
		}
		if err := decodeTask(line, &task); err != nil {
			return nil, usagef("%s:%d: %v; nothing was submitted", name, i+1, err)
		}
		if task, err = normalizeTask(task); err != nil {
			return nil, usagef("%s:%d: %v; nothing was submitted", name, i+1, err)
		} else if first := lineOfKey[task.RequestKey]; first != 0 && task.RequestKey != "" {
			return nil, usagef(
				"%s:%d: line %d has the same request key, so this task would never run; nothing was submitted", name,
				i+1, first)
		}
		tasks, lineOfKey[task.RequestKey] = append(tasks, task), i+1
	}
	if len(tasks) == 0 {
		return nil, usagef("%s holds no task", name)
	}
	return tasks, nil
}

// decodeTask reads a line of a task file, and says what is wrong with it in the file's own terms.
func decodeTask(line string, task *fleet.Task) error {
	const example = `each line is one object, such as {"prompt": "fix the failing test", "rev": "main"}`
	var fields map[string]json.RawMessage
	var syntax *json.SyntaxError
	switch err := json.Unmarshal([]byte(line), &fields); {
	case errors.As(err, &syntax) && int(syntax.Offset) >= len(line) && !strings.HasSuffix(line, "}"):
		return errors.New("the line is not a whole JSON object; " + example)
	case syntax != nil:
		return fmt.Errorf("the line is not valid JSON at column %d; %s",
			utf8.RuneCountInString(line[:syntax.Offset]), example)
	case err != nil || fields == nil:
		return errors.New("the line is not an object; " + example)
	}
	kinds := map[string]reflect.Kind{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[fleet.Task]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kinds[name] = field.Type.Kind()
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if kinds[strings.ToLower(name)] == reflect.Invalid {
			return fmt.Errorf("a task has no field %q; the fields are %s",
				plain.Excerpt(name, 40), strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
		}
	}
	var wrong *json.UnmarshalTypeError
	if err := json.Unmarshal([]byte(line), task); !errors.As(err, &wrong) {
		return err
	}
	name, _, _ := strings.Cut(strings.ToLower(wrong.Field), ".")
	return fmt.Errorf("%q must be %s", name, map[reflect.Kind]string{
		reflect.String: "text in double quotes", reflect.Bool: "true or false", reflect.Int: "a whole number",
		reflect.Float64: "a number", reflect.Slice: "a list of texts",
	}[kinds[name]])
}

func (r *fleetRun) readTaskFile(name string) (text string, err error) {
	file := r.stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return "", err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, limits.TaskFileBytes+1))
	if err != nil {
		return "", err
	} else if len(data) > limits.TaskFileBytes {
		return "", fmt.Errorf("%s has more than %d MiB; split it", name, limits.TaskFileBytes>>20)
	}
	return config.DecodeText(name, data)
}

// submitAll prints a line for each task, in the file's order.
func (r *fleetRun) submitAll(ctx context.Context, tasks []fleet.Task) error {
	receipts, err := r.queueAll(ctx, tasks)
	repeated := slices.DeleteFunc(slices.Clone(receipts), func(r fleet.Receipt) bool { return !r.Repeated })
	if len(repeated) > 0 {
		r.warn("%d of the request keys were submitted before, and stand for their first tasks", len(repeated))
	}
	var ids []string
	for _, receipt := range receipts {
		if ids = append(ids, receipt.ID); !r.wait || err != nil {
			err = cmp.Or(err, r.printLine(receipt, receipt.ID))
		}
	}
	if err != nil || !r.wait {
		return err
	}
	stopWarning := r.warnIfNoNode(ctx, tasks[0])
	bar, ended := r.progress("running", int64(len(ids))), int64(0)
	for _, err = range r.fleet.Wait(ctx, ids...) {
		ended++
		bar.set(ended)
	}
	bar.clear()
	if stopWarning(); err != nil {
		return err
	}
	var worst error
	for i, id := range ids {
		task, result, err := r.fleet.Result(ctx, id)
		if err == nil {
			line := fmt.Sprintf("%s  %-7s  %s", id, task.State, plain.Excerpt(cmp.Or(task.Reason, result.Answer), 200))
			err = r.printLine(taskReport{Summary: task, Result: result, RequestKey: tasks[i].RequestKey}, line)
		}
		if err != nil {
			return err
		} else if failure := taskError(task); failure != nil && (worst == nil || task.State != fleet.Waiting) {
			worst = failure
		}
	}
	return worst
}

func (r *fleetRun) queueAll(ctx context.Context, tasks []fleet.Task) (receipts []fleet.Receipt, _ error) {
	bar := r.progress("submitting", int64(len(tasks)))
	defer bar.clear()
	for receipt, err := range r.fleet.SubmitAll(ctx, tasks) {
		if err != nil {
			return receipts, err
		}
		receipts = append(receipts, receipt)
		bar.set(int64(len(receipts)))
	}
	return receipts, nil
}

// printLine prints one of many results: a line of JSON, or of text.
func (r *fleetRun) printLine(result any, text string) error {
	if r.asJSON {
		return json.NewEncoder(r.stdout).Encode(result)
	}
	return r.say("%s", text)
}
