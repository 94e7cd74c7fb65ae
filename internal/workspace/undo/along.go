package undo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"smith.example/smith/internal/workspace/files"
)

// FilesAlong visits, in order, the project's paths that a span changes, with what each would hold after it. Other
// edits are kept where they merge. It changes no file, and returns what it could not tell.
func (l *Log) FilesAlong(ctx context.Context, span Span, visit func(name string, node files.Node) error) (
	caveats []string, err error,
) {
	err = l.view(ctx, func() error {
		r := &restorer{log: l, route: l.follow(span)}
		if r.copyNeeded() {
			r.route = l.follow(span)
		}
		caveats = r.caveats
		places := map[hash]string{} // of the files that are known by identity
		for name := range r.ways {
			if id, found := identityAt(l.path(name)); found {
				places[id] = l.path(name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(r.ways)) {
			if !filepath.IsLocal(name) || name == "." || gitPathOf(name).dir != "" || l.config.Hidden(l.path(name)) {
				continue
			}
			if node, err := l.nodeAfter(name, r.ways[name], places); err != nil {
				caveats = append(caveats, l.show(name, version{})+" is as it is now: "+err.Error())
			} else if err := cmp.Or(ctx.Err(), visit(name, node)); err != nil {
				return err
			}
		}
		return nil
	})
	return caveats, err
}

// nodeAfter returns what a path would hold at the end of its way. The caller holds l.mu while it uses that.
func (l *Log) nodeAfter(name string, w way, places map[hash]string) (files.Node, error) {
	end := w.end()
	node := files.Node{Mode: end.Mode}
	switch {
	case end.missing() != 0:
		return node, errors.New(end.Gap.String())
	case !end.exists(), end.isDir():
	case end.Gap == byIdentity:
		f := statPath(name, cmp.Or(places[end.Hash], l.objectPath(end.Hash)))
		if !f.hasContent() {
			return node, errElsewhere
		}
		node.Content = func(w io.Writer) error { return copyFound(w, f) }
	default:
		if merged, ok := l.mergeAlong(name, w); ok {
			node.Content = func(w io.Writer) error {
				_, err := w.Write(merged)
				return err
			}
			return node, nil
		}
		node.Content = func(w io.Writer) error { return l.copyContent(w, end.Hash) }
		if end.isCopied() {
			return node, node.Content(io.Discard)
		}
	}
	return node, nil
}

func copyFound(w io.Writer, f *statResult) error {
	if !f.isFile() {
		target, err := new(fileReader).bytes(f)
		if err == nil {
			_, err = w.Write(target)
		}
		return err
	}
	file, err := files.Open(f.base)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// mergeAlong takes a text file's present content along its way. A step that conflicts gives what it left.
func (l *Log) mergeAlong(name string, w way) (text []byte, ok bool) {
	if w.passes(func(v version) bool { return !v.isFile() || !v.isCopied() }) {
		return nil, false
	}
	text, err := files.Read(l.path(name))
	for i := 0; err == nil && i < len(w); i++ {
		from, fromErr := l.content(w[i].from.Hash)
		to, toErr := l.content(w[i].to.Hash)
		if text, err = merge(from, text, to); err != nil {
			text = to
		}
		err = cmp.Or(fromErr, toErr)
	}
	return text, err == nil
}
