package primitives

import (
	"cmp"
	"errors"
	"fmt"

	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/git"
	"smith.example/smith/internal/workspace/policy"
	"smith.example/smith/internal/workspace/search"
)

func searchEntries() []api.Entry {
	return []api.Entry{{
		Name: "search.grep", Params: []string{"pattern", "options?"}, Needs: api.ReadFiles, Fails: true, Func: searchGrep,
		Doc: "Finds the lines that match a regular expression, in a file or a tree. It passes over ignored and binary files, .git, symlinks, and what the policy hides.",
	}, {
		Name: "search.find", Params: []string{"options?"}, Needs: api.ReadFiles, Fails: true, Func: searchFind,
		Doc: "Lists the files and directories in a tree, without ignored ones and .git.",
	}}
}

// SearchOptions say where to search.
type SearchOptions struct {
	Path     string `json:"path,omitempty" doc:"Where to start; by default the working directory."`
	Glob     string `json:"glob,omitempty" doc:"Selects by name or, with a slash, by the end of the path. A leading ! selects the others."`
	MaxDepth int    `json:"max_depth,omitzero" doc:"How many levels to visit; by default all."`
	Limit    int    `json:"limit,omitzero" doc:"The most results; by default 1000."`
	Ignored  bool   `json:"ignored,omitzero" doc:"Take no notice of ignore files."`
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
	More    bool `json:"more" doc:"There are results beyond the limit."`
	Skipped int  `json:"skipped" doc:"How many files and directories were protected or unreadable."`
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
		return search.Query{}, fmt.Errorf("the depth and the limit must not be negative, nor the limit over %d", limits.SearchResults)
	}
	w := c.Workspace
	root, err := fsAllowed(c, policy.Read, cmp.Or(o.Path, "."))
	base := w.Dir
	if o.Relative {
		base = root
	}
	return search.Query{
		Tree: search.Tree{Root: root, Project: w.Root, Excludes: git.UserExcludes(w.Policy.Getenv), MaxDepth: o.MaxDepth, Ignored: o.Ignored},
		Base: base, Glob: o.Glob, Limit: cmp.Or(o.Limit, 1000),
		// The first check is quick; the second knows what was granted to this call.
		MayRead: func(path string) bool {
			return w.Policy.CheckResolved(policy.Read, path).Verdict == policy.Allow ||
				w.Policy.CheckFor(c.Scope, policy.Read, path).Verdict == policy.Allow
		},
	}, err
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
	return FoundPaths{results.Found, SearchOutcome{results.More, results.Skipped}}, searchError(o, err)
}

func searchGrep(c *api.Call, pattern string, o GrepOptions) (FoundLines, error) {
	if o.Context < 0 || o.Context > limits.SearchContext {
		return FoundLines{}, fmt.Errorf("context must be from 0 to %d", limits.SearchContext)
	}
	query, err := searchQuery(c, o.SearchOptions)
	if err != nil {
		return FoundLines{}, err
	}
	results, err := search.Grep(c.Ctx, query, search.Pattern{Text: pattern, Literal: o.Literal, IgnoreCase: o.IgnoreCase}, o.Context)
	return FoundLines{results.Found, SearchOutcome{results.More, results.Skipped}}, searchError(o.SearchOptions, err)
}
