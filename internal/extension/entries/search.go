package entries

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

func searchEntries() []api.Entry {
	return []api.Entry{{
		Name: "search.grep", Params: []string{"pattern", "options?"}, Needs: api.ReadFiles, Untrusted: api.Open,
		Fails: true, Func: searchGrep,
		Doc: "Finds the lines that match a regular expression, in a file or a tree. " +
			"It skips ignored and binary files, .git, symlinks, and what the policy hides.",
	}, {
		Name: "search.find", Params: []string{"options?"}, Needs: api.ReadFiles, Untrusted: api.Open, Fails: true,
		Func: searchFind,
		Doc:  "Lists the files and directories in a tree, without ignored ones and .git.",
	}, {
		Name: "search.similar", Params: []string{"path", "options?"}, Needs: api.ReadFiles, Untrusted: api.Open,
		Fails: true, Func: searchSimilar,
		Doc: "Suggests paths that are like one that does not exist. For a path that exists, it finds nothing.",
	}}
}

// SearchOptions say where to search.
type SearchOptions struct {
	Path     string `json:"path,omitempty" doc:"Where to start; by default the working directory."`
	Glob     string `json:"glob,omitempty" doc:"Selects by name or, with a slash, by the end of the path. A leading ! selects the others."`
	MaxDepth int    `json:"max_depth,omitzero" doc:"How many levels to visit; by default all."`
	Limit    int    `json:"limit,omitzero" doc:"The most results; by default 1000."`
	Ignored  bool   `json:"ignored,omitzero" doc:"Do not use ignore files."`
	Relative bool   `json:"relative,omitzero" doc:"Give paths relative to the start, not to the working directory."`
}

// GrepOptions say where and how to match lines.
type GrepOptions struct {
	SearchOptions
	Literal    bool `json:"literal,omitzero" doc:"The pattern is plain text."`
	IgnoreCase bool `json:"ignore_case,omitzero"`
	Context    int  `json:"context,omitzero" doc:"How many lines to give on each side of a match."`
}

// SearchOutcome says what a search left out.
type SearchOutcome struct {
	More    bool             `json:"more" doc:"There are results beyond the limit."`
	Skipped int              `json:"skipped" doc:"How many files and directories were protected or unreadable."`
	Omitted search.Omissions `json:"omitted" doc:"What was skipped, and why. It is incomplete if there are more results."`
}

// FoundPaths are the first paths in sorted order.
type FoundPaths struct {
	Paths []string `json:"paths" doc:"Relative to the working directory if they are under it. A directory's ends in a slash."`
	SearchOutcome
}

// FoundLines are the first matches in the order of paths.
type FoundLines struct {
	Matches []search.FoundLine `json:"matches"`
	SearchOutcome
}

func searchQuery(c *api.Call, o SearchOptions) (search.Query, error) {
	if o.MaxDepth < 0 || o.Limit < 0 || o.Limit > limits.SearchResults {
		return search.Query{}, fmt.Errorf("the depth and the limit must not be negative, nor the limit over %d",
			limits.SearchResults)
	}
	root, err := fsAllowed(c, policy.Read, cmp.Or(o.Path, "."))
	return newQuery(c, root, o), err
}

func newQuery(c *api.Call, root string, o SearchOptions) search.Query {
	w := c.Workspace
	base := w.Dir
	if o.Relative {
		base = root
	}
	return search.Query{
		Tree: search.Tree{
			Root:     root,
			Project:  w.Root,
			Excludes: git.UserExcludes(w.Policy.Getenv),
			MaxDepth: o.MaxDepth,
			Ignored:  o.Ignored,
		},
		Base:  base,
		Glob:  o.Glob,
		Limit: cmp.Or(o.Limit, 1000),
		// The first check is quick; the second knows what was granted to this call.
		MayRead: func(path string) bool {
			return w.Policy.CheckResolved(policy.Read, path).Verdict == policy.Allow ||
				w.Policy.CheckFor(c.Scope, policy.Read, path).Verdict == policy.Allow
		},
	}
}

func searchError(o SearchOptions, err error) error {
	if errors.Is(err, search.ErrPattern) {
		return err
	}
	return fsError(cmp.Or(o.Path, "."), err)
}

func searchFind(c *api.Call, o SearchOptions) (FoundPaths, error) {
	query, err := searchQuery(c, o)
	if err != nil {
		return FoundPaths{}, err
	}
	results, err := search.Find(c.Ctx, query)
	return FoundPaths{results.Found, SearchOutcome{results.More, results.Skipped, results.Omitted}}, searchError(o, err)
}

func searchGrep(c *api.Call, pattern string, o GrepOptions) (FoundLines, error) {
	if o.Context < 0 || o.Context > limits.SearchContext {
		return FoundLines{}, fmt.Errorf("context must be from 0 to %d", limits.SearchContext)
	}
	query, err := searchQuery(c, o.SearchOptions)
	if err != nil {
		return FoundLines{}, err
	}
	results, err := search.Grep(c.Ctx, query,
		search.Pattern{Text: pattern, Literal: o.Literal, IgnoreCase: o.IgnoreCase}, o.Context)
	outcome := SearchOutcome{results.More, results.Skipped, results.Omitted}
	return FoundLines{results.Found, outcome}, searchError(o.SearchOptions, err)
}

// SimilarOptions say how far to look.
type SimilarOptions struct {
	SpellingOnly bool `json:"spelling_only,omitzero" doc:"Do not search the project."`
}

// SimilarPaths are what a missing path may have meant.
type SimilarPaths struct {
	Paths []string `json:"paths" doc:"The likeliest first, relative to the working directory if they are under it."`
	// Respelled is false for like names in the same directory, and for the same name in another.
	Respelled bool `json:"respelled" doc:"They differ from it only in letter case, Unicode normal form, or the kind of space, quote or dash."`
}

func searchSimilar(c *api.Call, given string, o SimilarOptions) (SimilarPaths, error) {
	w := c.Workspace
	path, err := fsResolve(c, given)
	if err != nil {
		return SimilarPaths{}, err
	}
	if _, err := files.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return SimilarPaths{}, nil
	}
	query := newQuery(c, w.Root, SearchOptions{})
	found := SimilarPaths{Paths: search.OtherSpellings(path, w.Policy.Resolve, query.MayRead)}
	// Paths also come as a prompt mentions them, and as a shell wants them.
	bare := strings.ReplaceAll(strings.Trim(strings.TrimPrefix(given, "@"), `"'`), `\ `, " ")
	if found.Paths == nil && bare != given {
		if path, err := w.Policy.Resolve(bare); err == nil && bare != "" {
			found.Paths = search.OtherSpellings(path, w.Policy.Resolve, query.MayRead)
		}
	}
	found.Respelled = found.Paths != nil
	if !found.Respelled && !o.SpellingOnly && query.MayRead(w.Root) {
		found.Paths = search.Similar(c.Ctx, query, path)
	}
	for i, path := range found.Paths {
		found.Paths[i] = strings.TrimPrefix(path, w.Dir+"/")
	}
	return found, nil
}
