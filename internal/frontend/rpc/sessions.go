package rpc

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"smith.example/smith/internal/transcript"
	"smith.example/smith/session"
)

// finishCommand waits for a slash command, and switches to the session that it names, if any.
func (r *request) finishCommand(ctx context.Context, receipt session.Receipt) (session.Outcome, error) {
	outcome, _, err := r.finish(ctx, receipt)
	if err == nil {
		_, err = r.conn.current(ctx)
	}
	return outcome, err
}

// run runs a slash command, so that plugins can act on it as they do in the other modes.
func (r *request) run(ctx context.Context, command string) (session.Outcome, error) {
	receipt, err := r.Submit(ctx, session.Submission{Text: command})
	if err != nil {
		return session.Outcome{}, err
	}
	return r.finishCommand(ctx, receipt)
}

// leave runs a command that leaves the session, once the work has stopped.
func (r *request) leave(ctx context.Context, command string, data ...any) (any, error) {
	if err := r.conn.stopWork(ctx); err != nil {
		return nil, err
	}
	outcome, err := r.run(ctx, command)
	if outcome.Result == session.Aborted {
		return object{"cancelled", true}, nil
	}
	return append(object{"cancelled", false}, data...), err
}

func (r *request) newSession(ctx context.Context) (any, error) { return r.leave(ctx, "/new") }

func (r *request) switchSession(ctx context.Context) (any, error) {
	if r.SessionPath == "" {
		return nil, r.missingField("sessionPath")
	}
	return r.leave(ctx, "/resume "+r.SessionPath)
}

func (r *request) clone(ctx context.Context) (any, error) { return r.forkAt(ctx, 0, "/clone") }

func (r *request) fork(ctx context.Context) (any, error) {
	if r.EntryID == 0 {
		return nil, r.missingField("entryId")
	}
	entry, err := transcript.Entry(ctx, r, r.EntryID)
	if err != nil {
		return nil, err
	}
	if !entry.IsPrompt() {
		return nil, session.Errorf(session.ErrInvalid, "entry %s is not a prompt; get_fork_messages lists them",
			r.EntryID)
	}
	return r.forkAt(ctx, cmp.Or(entry.Parent, session.Root), "/fork "+r.EntryID.String(), "text", entry.Message.Text())
}

func (r *request) forkAt(ctx context.Context, at session.EntryID, command string, data ...any) (any, error) {
	now, err := r.Now(ctx)
	if err != nil {
		return nil, err
	}
	if now.Info.Path != "" {
		return r.leave(ctx, command, data...)
	}
	// A session in memory has no path for a command to hand over.
	forked, err := r.Fork(ctx, at)
	if errors.Is(err, context.Canceled) {
		return object{"cancelled", true}, nil
	} else if err == nil {
		err = r.conn.client.Replace(forked)
	}
	return append(object{"cancelled", false}, data...), err
}

func (r *request) exportHTML(ctx context.Context) (any, error) {
	path := cmp.Or(r.OutputPath, "smith-session-"+r.First.Info.ID+".html")
	if !strings.EqualFold(filepath.Ext(path), ".html") {
		return nil, session.Errorf(session.ErrInvalid, "outputPath must end in .html")
	}
	_, err := r.run(ctx, "/export "+path)
	return object{"path", path}, err
}
