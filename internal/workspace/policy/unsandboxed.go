package policy

import (
	"context"
	"slices"

	"smith.example/smith/session"
)

// Unsandboxed lets commands that ask for it run outside the sandbox. Only [Config.Allow] grants it as a rule. A
// user's answer covers one command or one piece of input, and is never kept.
const Unsandboxed Rule = "unsandboxed"

// RequestUnsandboxed returns nil if work may do one thing outside the sandbox now. The user is shown what, in full.
func (p *Policy) RequestUnsandboxed(ctx context.Context, work Asker, what string) error {
	switch {
	case p.ReadOnly():
		return &Denied{Message: "nothing runs outside the sandbox in read-only mode"}
	case p.Granted(work, Unsandboxed), p.useApproval(work, what):
		return nil
	}
	why := what + "\n\nOutside the sandbox it can do all that you can, with your credentials and the " +
		"network. Undo covers only the project, without its large ignored files."
	answer, answered := p.askWith(ctx, work, why, []Rule{Unsandboxed}, []session.ListItem{{Value: AllowOnce, Key: "y"}})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !answered:
		return unanswered(work, what, []Rule{Unsandboxed})
	case answer.Cancelled || answer.Value != AllowOnce && answer.Value != "yes":
		return refused(answer, what, []Rule{Unsandboxed})
	case p.ReadOnly(): // it began while the question was open
		return p.RequestUnsandboxed(ctx, work, what)
	}
	return nil
}

// ApproveUnsandboxed asks now for what work, or a job that it starts, is about to request. The answer serves one
// request with the very same text.
func (p *Policy) ApproveUnsandboxed(ctx context.Context, work Asker, what string) error {
	if err := p.RequestUnsandboxed(ctx, work, what); err != nil {
		return err
	}
	return p.Grant(work, approval(what), Once)
}

// approval is no rule that [Policy.Parse] accepts, so nothing else can grant it.
func approval(what string) Rule { return Unsandboxed + Rule(":"+what) }

func (p *Policy) useApproval(work Asker, what string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	rule := approval(what)
	if !slices.Contains(p.once, onceGrant{work, rule}) {
		return false
	}
	// A job has a copy of its starter's grants, and both go.
	p.once = slices.DeleteFunc(slices.Clone(p.once), func(grant onceGrant) bool { return grant.rule == rule })
	return true
}
