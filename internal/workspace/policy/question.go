package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/plain"
	"smith.example/smith/internal/ui"
	"smith.example/smith/session"
)

// Subject is what a question says of the call that needs the permission. All of it is optional.
type Subject struct {
	// Who asks, if it is not the agent.
	Who string
	// Wants completes "wants to", for the rules run:TOOL.
	Wants string
	// WritesFile is set if all that the call does is to change one file.
	WritesFile bool
	// Preview shows what the call would do.
	Preview *ui.Node
}

type subjectKey struct{}

// WithSubject has the questions that are asked under a context describe a call. It is described only if one is.
func WithSubject(ctx context.Context, describe func() Subject) context.Context {
	return context.WithValue(ctx, subjectKey{}, describe)
}

// wantedRunes is how much of a command fits a question's headline.
const wantedRunes = 60

// askWith shows a permission dialog with the given ways to agree, and the ways to refuse.
func (p *Policy) askWith(
	ctx context.Context, work Asker, why string, rules []Rule, items []session.ListItem,
) (session.Answer, bool) {
	if work == nil {
		return session.Answer{}, false
	}
	var subject Subject
	if describe, ok := ctx.Value(subjectKey{}).(func() Subject); ok {
		subject = describe()
	}
	data := ui.DialogData{Who: subject.Who, Body: subject.Preview, Items: append(items,
		session.ListItem{Value: ui.RefuseWithReason, Key: "r"}, session.ListItem{Value: Refuse, Label: "No", Key: "n"})}
	var wants []string
	changes := slices.ContainsFunc(rules, func(rule Rule) bool { return strings.HasPrefix(string(rule), "write:") })
	for _, rule := range rules {
		data.Rules = append(data.Rules, string(rule))
		// Naming a file tool's call beside the path that it changes would say the same thing twice.
		if kind, _ := rule.Split(); kind != "run" || !changes || !subject.WritesFile {
			wants = append(wants, p.inWords(rule, subject))
		}
	}
	data.Wants = strings.Join(slices.Compact(wants), " and ")
	dialog := session.Dialog{Kind: "permission", Title: "Allow " + join(rules, " and ") + "?", Message: why}
	for _, item := range data.Items {
		dialog.Options = append(dialog.Options, item.Value)
	}
	dialog.Data, _ = json.Marshal(data) // plain data always encodes
	answer, answered := work.Ask(ctx, dialog)
	// A client that only picks an option is asked for the reason in a second dialog.
	if answered && !answer.Cancelled && answer.Value == ui.RefuseWithReason && answer.Reason == "" {
		if reason, _ := work.Ask(ctx, session.Dialog{Kind: "input", Title: ui.ReasonTitle}); !reason.Cancelled {
			answer.Reason = reason.Value
		}
	}
	return answer, answered
}

// inWords completes "wants to" with what a rule allows.
func (p *Policy) inWords(rule Rule, subject Subject) string {
	kind, value := rule.Split()
	if path, isRedirection := strings.CutPrefix(string(rule), "run:write /"); isRedirection && subject.Wants == "" {
		return "change " + p.shortPath("/"+path)
	}
	whole := map[Rule]string{
		Net:                "use the network",
		Partial:            "run commands in an incomplete sandbox",
		Unsandboxed:        "act outside the sandbox",
		"net:web-search":   "search the web",
		"git:sign":         "sign with your git key",
		"run:without-undo": "make a change that undo cannot take back",
	}
	byKind := map[string]string{
		"read":  "read " + p.shortPath(value),
		"write": "change " + p.shortPath(value),
		"net":   "connect to " + value,
		"port":  "use the local port " + value,
		"env":   "give commands the variable " + value,
		"token": "give commands the tokens in " + p.shortPath(value),
		"git":   "use your git keys or password for " + value,
		"run":   cmp.Or(subject.Wants, "run `"+plain.Excerpt(value, wantedRunes)+"`"),
	}
	return cmp.Or(whole[rule], byKind[kind], "use "+string(rule))
}

// shortPath writes a path as its user would: from the working directory, or from home.
func (p *Policy) shortPath(path string) string {
	if rest, ok := strings.CutPrefix(path, p.config.Dir+"/"); ok {
		return rest
	}
	if rest, ok := strings.CutPrefix(path, p.home+"/"); ok && p.home != "" {
		return "~/" + rest
	}
	return path
}

// folderOf returns the folder that may be granted in place of one file outside the project, or "". A folder
// that holds the home or the project is too wide, and so is one for settings or programs, or at the top.
func (p *Policy) folderOf(rules []Rule) string {
	if len(rules) != 1 {
		return ""
	}
	access, path, _ := rules[0].onPath()
	if access != Write {
		return ""
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return ""
	}
	dir := filepath.Dir(path)
	name := filepath.Base(dir)
	if p.holdsHome(dir) || Within(p.config.Root, dir) || filepath.Dir(dir) == "/" || name[0] == '.' || name == "bin" {
		return ""
	}
	_, ordinary := outside.decide(Write)
	if p.decide(nil, Write, path).Reason != ordinary || p.decide(nil, Write, dir).Reason != ordinary {
		return ""
	}
	return dir
}
