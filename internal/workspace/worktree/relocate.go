package worktree

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

// relocation makes what points into one folder point into its copy.
type relocation struct{ from, to string }

// link returns the target for the copy of a symlink. One that leaves the project leads to the same place as before.
func (r relocation) link(name, target string) string {
	absolute := filepath.Clean(target)
	if !filepath.IsAbs(target) {
		if filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return target
		}
		absolute = filepath.Join(r.from, filepath.Dir(name), target)
	} else if !policy.Within(absolute, r.from) {
		return target
	}
	if policy.Within(absolute, r.from) {
		return r.to + absolute[len(r.from):]
	}
	return absolute
}

// file relocates a generated file, if it is of a kind in which tools write the project's path.
func (r relocation) file(name string, data []byte) []byte {
	if !holdsPaths(name) || bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	return []byte(r.text(string(data)))
}

// holdsPaths leaves out the code of packages, in which a project's path such as /app may mean something else.
func holdsPaths(name string) bool {
	dir, file := filepath.Split(name)
	switch folder := filepath.Base(dir); {
	case strings.Contains("/"+dir, "/node_modules/"):
		return folder == ".bin" || folder == "node_modules" && strings.HasPrefix(file, ".") // pnpm's scripts and state
	case folder == "site-packages":
		return strings.HasSuffix(file, ".pth") || strings.HasSuffix(file, ".egg-link") ||
			strings.HasPrefix(file, "_") && strings.Contains(file, "editable")
	case folder == "bin" || file == "direct_url.json":
		return true
	case strings.Contains(dir, "/site-packages/"):
		return false
	}
	switch filepath.Ext(file) {
	case ".cmake", ".make", ".ninja", ".d":
		return true
	}
	switch file {
	case "pyvenv.cfg", "CMakeCache.txt", "Makefile", "Makefile2", "link.txt", "compile_commands.json",
		"package_config.json":
		return true
	}
	return false
}

// text replaces the path wherever it is not part of a longer name or the end of a longer path.
func (r relocation) text(text string) string {
	inName := func(b byte) bool {
		return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b >= 0x80 || strings.IndexByte("._-", b) >= 0
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, r.from)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		isFlag := strings.HasSuffix(before, "-I") || strings.HasSuffix(before, "-L") ||
			strings.HasSuffix(before, "-S") || strings.HasSuffix(before, "-B")
		if before != "" && inName(before[len(before)-1]) && !isFlag || after != "" && inName(after[0]) {
			out.WriteString(r.from)
		} else {
			out.WriteString(r.to)
		}
		text = after
	}
}

// Environment returns the variables for the commands of a tree at root. Those that led into the project, as PATH and
// VIRTUAL_ENV do once a virtualenv is active, lead into the tree.
func Environment(env []string, project, root string) []string {
	r, values := relocation{project, root}, map[string]string{}
	env = slices.Clone(env)
	for i, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		parts := strings.Split(value, ":")
		for j, part := range parts {
			if policy.Within(part, project) && !policy.Within(part, root) {
				parts[j] = root + part[len(project):]
			}
		}
		values[name] = strings.Join(parts, ":")
		env[i] = name + "=" + values[name]
	}
	prepend := func(name string, paths ...string) {
		if len(paths) > 0 {
			env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
			env = append(env, name+"="+strings.TrimSuffix(strings.Join(append(paths, values[name]), ":"), ":"))
		}
	}
	prepend("PYTHONPATH", r.editablePaths(values)...)
	// In a tree that is no repository, git must not find one that holds the home directory.
	prepend("GIT_CEILING_DIRECTORIES", filepath.Dir(root))
	return env
}

// editablePaths finds where Pythons outside the project import it from, after `pip install -e`, and returns the same
// folders of the tree.
func (r relocation) editablePaths(env map[string]string) (paths []string) {
	prefixes := []string{
		env["VIRTUAL_ENV"], env["CONDA_PREFIX"], cmp.Or(env["PYTHONUSERBASE"], env["HOME"]+"/.local"),
		r.to + "/.venv", r.to + "/venv", // these may be symlinks
	}
	for _, bin := range filepath.SplitList(env["PATH"]) {
		prefixes = append(prefixes, filepath.Dir(bin))
	}
	mapping := regexp.MustCompile(`['"](\w+)['"]: ['"](/[^'"]+)['"]`)
	for _, prefix := range prefixes {
		if !filepath.IsAbs(prefix) {
			continue
		}
		found, _ := filepath.Glob(prefix + "/lib/python*/*-packages/*")
		for _, path := range found {
			isFinder := strings.Contains(path, "/__editable__") && strings.HasSuffix(path, ".py")
			if !isFinder && !strings.HasSuffix(path, ".pth") {
				continue
			}
			path, _ = filepath.EvalSymlinks(path)
			text := files.Head(path, limits.IgnoreFileBytes)
			dirs := strings.Split(text, "\n")
			for _, match := range mapping.FindAllStringSubmatch(text, -1) {
				dirs = append(dirs, filepath.Dir(match[2]))
			}
			for _, dir := range dirs {
				if dir = strings.TrimSpace(dir); policy.Within(dir, r.from) {
					paths = append(paths, r.to+dir[len(r.from):])
				}
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
