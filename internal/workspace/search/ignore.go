package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
)

// ignoreFile holds the rules of one file, which come before those of next. It
// never changes, so that directories and threads can share a chain of them.
// git-pkgs/gitignore takes three times as long a path, which undo would pay
// twice a command.
type ignoreFile struct {
	prefix string       // the directory that the rules are relative to, and a slash
	rules  []ignoreRule // last first, since the last that matches decides
	next   *ignoreFile
}

type ignoreRule struct {
	glob
	negated, dirOnly bool
}

func (f *ignoreFile) ignores(entry Entry) bool {
	for ; f != nil; f = f.next {
		relative := entry.Path[len(f.prefix):]
		for i := range f.rules {
			if rule := &f.rules[i]; (!rule.dirOnly || entry.Type.IsDir()) && rule.matches(relative, entry.Name) {
				return !rule.negated
			}
		}
	}
	return false
}

// below returns the chain in force in a directory, given its parent's. A
// repository inside another starts afresh, as it does for git.
func (f *ignoreFile) below(tree Tree, prefix string, has func(name string) bool) *ignoreFile {
	if has(".git") || has(".jj") {
		_, repository := git.Dirs(prefix + ".git")
		f = (*ignoreFile)(nil).with(tree, prefix, tree.Excludes).with(tree, prefix, repository+"/info/exclude")
	}
	for _, name := range []string{".gitignore", ".ignore"} {
		if (has(name) || tree.IgnoreTexts != nil) && (!tree.GitOnly || name != ".ignore") {
			f = f.with(tree, prefix, prefix+name)
		}
	}
	return f
}

// with puts a file's rules, if it has any, at the head of the chain.
func (f *ignoreFile) with(tree Tree, prefix, path string) *ignoreFile {
	text, replaced := tree.IgnoreTexts[path]
	if !replaced {
		text = readSmall(path)
	}
	var rules []ignoreRule
	for line := range strings.Lines(text) {
		if rule, ok := parseIgnoreRule(strings.TrimRight(line, "\r\n")); ok {
			rules = append(rules, rule)
		}
	}
	if rules == nil {
		return f
	}
	slices.Reverse(rules)
	return &ignoreFile{prefix, rules, f}
}

func parseIgnoreRule(line string) (rule ignoreRule, ok bool) {
	pattern := strings.TrimRight(line, " ")
	if strings.HasSuffix(pattern, `\`) && pattern != line {
		pattern += " "
	}
	if pattern == "" || pattern[0] == '#' {
		return rule, false
	}
	pattern, rule.negated = strings.CutPrefix(pattern, "!")
	pattern, rule.dirOnly = strings.CutSuffix(pattern, "/")
	anchored := strings.Contains(pattern, "/")
	if strings.ContainsAny(pattern, "{}") { // which mean nothing to git
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(pattern)
	}
	rule.glob, ok = newGlob(strings.TrimPrefix(pattern, "/"), anchored)
	return rule, ok
}

// ignoreFilesAbove returns the chain that the root inherits.
func ignoreFilesAbove(tree Tree) *ignoreFile {
	dirs := []string{tree.Root}
	for dir := tree.Root; !hasIn(dir)(".git") && !hasIn(dir)(".jj") && dir != tree.Project; {
		if dir == "/" {
			dirs = dirs[:1]
			break
		}
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	chain := (*ignoreFile)(nil).with(tree, withSlash(dirs[len(dirs)-1]), tree.Excludes)
	for _, dir := range slices.Backward(dirs[1:]) {
		chain = chain.below(tree, withSlash(dir), hasIn(dir))
	}
	return chain
}

func readSmall(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	return files.Head(path, limits.IgnoreFileBytes)
}

// IgnoresAllIn reports whether a folder under the tree's root is ignored, or ignores whatever is put in it.
func (t Tree) IgnoresAllIn(dir string) bool {
	chain, at := ignoreFilesAbove(t), withSlash(t.Root)
	for name := range strings.SplitSeq(dir[len(at):]+"/any\x01name", "/") {
		chain = chain.below(t, at, hasIn(at))
		if chain.ignores(Entry{Path: at + name, Name: name, Type: os.ModeDir}) {
			return true
		}
		at += name + "/"
	}
	return false
}

func hasIn(dir string) func(string) bool {
	return func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
}
