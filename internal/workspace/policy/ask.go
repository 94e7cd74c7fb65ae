package policy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// The options of a permission dialog.
const (
	AllowOnce    = "Allow once"
	AllowSession = "Allow for this session"
	AllowProject = "Allow for this project"
	// AllowEverywhere is offered only for hosts.
	AllowEverywhere = "Allow in every project"
	// AllowFolder is offered only for a file outside the project.
	AllowFolder = "Allow its folder for this session"
	Refuse      = "Deny"
)

// Asker is a piece of work that can show the user a dialog: a plugin.Scope.
// It must be comparable, since it is what a grant made once belongs to. With a
// nil Asker nobody is asked.
type Asker interface {
	Ask(ctx context.Context, dialog session.Dialog) (answer session.Answer, ok bool)
}

// Denied is the error for what the policy or the user refused. Its text is
// meant for the model: what was denied, and how it can be allowed.
type Denied struct {
	Message string
	// Refused is set if the user said no.
	Refused bool
	// Reason is what the user said with that.
	Reason string
}

// Advice ends a sentence that tells the model of a refusal.
func (d *Denied) Advice() string {
	if d.Reason == "" {
		return "; do not try another way to do the same"
	}
	return ", and said: " + d.Reason
}

func (d *Denied) Error() string { return "denied: " + d.Message }

// CheckReadable says why a path cannot be read without asking, if it cannot.
func (p *Policy) CheckReadable(path string) error {
	if d := p.Check(Read, path); d.Verdict != Allow {
		return errors.New(d.Path + " " + d.Reason)
	}
	return nil
}

// Require resolves path and returns it if the access is allowed, asking the
// user where the policy says so. Otherwise the error is a [*Denied].
func (p *Policy) Require(ctx context.Context, work Asker, access Access, path string) (string, error) {
	d := p.CheckFor(work, access, path)
	why := d.Path + " " + d.Reason
	switch {
	case d.Verdict == Allow:
		return d.Path, nil
	case d.Verdict == Ask:
		if err := p.ask(ctx, work, why, []Rule{d.Rule}); err != nil {
			return "", err
		}
		return d.Path, nil
	case d.Rule != "":
		return "", &Denied{Message: why + ". The user can allow it with " + flags([]Rule{d.Rule})}
	}
	return "", &Denied{Message: why}
}

// Request returns nil if the rules are granted, asking the user for those that
// are not yet. The dialog and the error include why.
func (p *Policy) Request(ctx context.Context, work Asker, why string, rules ...Rule) error {
	if slices.Contains(rules, Unsandboxed) {
		return p.RequestUnsandboxed(ctx, work, why)
	}
	var missing []Rule
	for _, rule := range rules {
		if slices.Contains(missing, rule) || p.Granted(work, rule) {
			continue
		}
		if access, path, ok := rule.onPath(); ok {
			if d := p.decide(work, access, path); d.Rule == "" {
				return &Denied{Message: d.Path + " " + d.Reason}
			}
		}
		missing = append(missing, rule)
	}
	if len(missing) == 0 {
		return nil
	}
	return p.ask(ctx, work, why, missing)
}

// Choice is an answer to a permission dialog, with the key that gives it.
type Choice struct{ Text, Key string }

// RequestOr is [Policy.Request] for a rule that names no path, with one more answer. That answer grants nothing: it
// is reported, for the caller to act on.
func (p *Policy) RequestOr(ctx context.Context, work Asker, why string, rule Rule, other Choice) (bool, error) {
	if p.Granted(work, rule) {
		return false, nil
	}
	rules := []Rule{rule}
	answer, answered := p.askToAllow(ctx, work, why, rules, other)
	if answered && !answer.Cancelled && answer.Value == other.Text && ctx.Err() == nil {
		return true, nil
	}
	return false, p.conclude(ctx, work, answer, answered, why, rules)
}

// Confirm is [Policy.Request] for a risk that is taken, with a warning, if nobody can be asked.
func (p *Policy) Confirm(ctx context.Context, work Asker, why string, rule Rule) error {
	if p.Granted(work, rule) {
		return nil
	}
	answer, answered := p.askToAllow(ctx, work, why, []Rule{rule})
	if err := ctx.Err(); err != nil {
		return err
	}
	if !answered {
		Warn(work, why)
		return nil
	}
	return p.applyAnswer(work, answer, why, []Rule{rule})
}

// spans lists for how long the user may allow these rules, shortest first.
func spans(rules []Rule) []spanOption {
	options := []spanOption{{AllowOnce, "y", Once}, {AllowSession, "a", Session}, {AllowProject, "p", Project}}
	if !slices.ContainsFunc(rules, func(rule Rule) bool { return !rule.namesHost() }) {
		options = append(options, spanOption{AllowEverywhere, "e", Everywhere})
	}
	return options
}

type spanOption struct {
	text, key string
	span      Span
}

func (p *Policy) askToAllow(
	ctx context.Context, work Asker, why string, rules []Rule, others ...Choice,
) (session.Answer, bool) {
	var items []session.ListItem
	for _, option := range spans(rules) {
		items = append(items, session.ListItem{Value: option.text, Key: option.key})
	}
	if dir := p.folderOf(rules); dir != "" {
		label := "Allow all of " + p.shortPath(dir) + "/ for this session"
		items = append(items, session.ListItem{Value: AllowFolder, Label: label, Key: "f"})
	}
	for _, other := range others {
		items = append(items, session.ListItem{Value: other.Text, Key: other.Key})
	}
	return p.askWith(ctx, work, why, rules, items)
}

func (p *Policy) ask(ctx context.Context, work Asker, why string, rules []Rule) error {
	answer, answered := p.askToAllow(ctx, work, why, rules)
	return p.conclude(ctx, work, answer, answered, why, rules)
}

func (p *Policy) conclude(
	ctx context.Context, work Asker, answer session.Answer, answered bool, why string, rules []Rule,
) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !answered {
		return unanswered(work, why, rules)
	}
	return p.applyAnswer(work, answer, why, rules)
}

func unanswered(work Asker, why string, rules []Rule) error {
	allow := truncate(flags(rules))
	Warn(work, "denied, since nobody can be asked; to allow it, run with "+allow)
	return &Denied{Message: truncate(why) + ". Nobody is here to approve it; the user can run smith with " + allow}
}

func refused(answer session.Answer, why string, rules []Rule) error {
	denied := &Denied{Refused: true, Reason: strings.TrimSpace(answer.Reason)}
	denied.Message = truncate(why) + ". The user refused " + truncate(join(rules, " and ")) + denied.Advice()
	return denied
}

// applyAnswer grants the rules for as long as the user chose.
func (p *Policy) applyAnswer(work Asker, answer session.Answer, why string, rules []Rule) error {
	offered := map[string]Span{"yes": Once}
	for _, option := range spans(rules) {
		offered[option.text] = option.span
	}
	span, ok := offered[answer.Value]
	if dir := p.folderOf(rules); dir != "" && answer.Value == AllowFolder && !answer.Cancelled {
		return p.Grant(work, Rule("write:"+dir), Session)
	}
	if !ok || answer.Cancelled {
		return refused(answer, why, rules)
	}
	for _, rule := range rules {
		if err := p.Grant(work, rule, span); err != nil {
			return err
		}
	}
	return nil
}

// Warn tells the user, if work can, what would otherwise reach only the model.
func Warn(work Asker, text string) {
	if screen, ok := work.(interface{ Show(session.Display) }); ok {
		value, _ := json.Marshal(ui.Notice{Text: text, Level: "warning"}) // strings always encode
		screen.Show(session.Display{Slot: ui.NoticeSlot, Value: value, Once: true})
	}
}

// truncate keeps a refusal from repeating the whole of a long command.
func truncate(text string) string {
	if len(text) <= limits.RefusalBytes {
		return text
	}
	return plain.Text(text[:limits.RefusalBytes]) + "…"
}

func join(rules []Rule, separator string) string {
	texts := make([]string, len(rules))
	for i, rule := range rules {
		texts[i] = string(rule)
	}
	return strings.Join(texts, separator)
}

// flags formats rules as arguments that can be pasted into a shell.
func flags(rules []Rule) string {
	var args []string
	for _, rule := range rules {
		args = append(args, "--allow", string(rule))
	}
	return Quote(args...)
}
