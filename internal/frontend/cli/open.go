package cli

import (
	"context"
	"errors"

	"smith.example/smith/internal/app"
	"smith.example/smith/session"
)

// openFunc opens the session that a frontend runs on.
type openFunc = func(context.Context, app.Options) (session.Session, error)

// opener returns app.Open, with --fork and --name applied to the first session that it opens.
func opener(fork, name string) openFunc {
	return naming(name, func(ctx context.Context, o app.Options) (session.Session, error) {
		if fork != "" {
			path, err := forkSession(ctx, o, fork)
			if err != nil {
				return nil, err
			}
			o.Session = path
			fork = ""
		}
		return app.Open(ctx, o)
	})
}

// naming has open give a name to the first session that it opens.
func naming(name string, open openFunc) openFunc {
	return func(ctx context.Context, o app.Options) (session.Session, error) {
		s, err := open(ctx, o)
		if err != nil || name == "" {
			return s, err
		}
		if _, err := session.Act(ctx, s, session.Action{Kind: session.Name, Text: name}); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		name = ""
		return s, nil
	}
}

// forkSession copies a session, which may be in use, and returns the copy's path.
func forkSession(ctx context.Context, o app.Options, source string) (string, error) {
	o.Session, o.ReadOnly = source, true
	original, err := app.Open(ctx, o)
	if err != nil {
		return "", err
	}
	defer original.Close()
	copied, err := original.Fork(ctx, 0)
	if err != nil {
		return "", err
	}
	snapshot, err := session.Now(ctx, copied)
	if err = errors.Join(err, copied.Close()); err != nil {
		return "", err
	}
	return snapshot.Info.Path, nil
}

// openExisting opens the session that the options name, or else the latest.
func (in *invocation) openExisting(ctx context.Context, readOnly bool) (session.Session, error) {
	path, err := app.Locate(in.options)
	if err != nil {
		return nil, err
	}
	o := in.options
	o.Session, o.ReadOnly = path, readOnly
	return app.Open(ctx, o)
}
