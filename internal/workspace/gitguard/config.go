package gitguard

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/internal/workspace/policy"
)

// replaceConfig does a rename over a config file on the command's behalf. So what lands there is exactly what was
// checked, whatever the command does to its own file meanwhile.
func (c *Command) replaceConfig(call *monitor.Call, from, to string) syscall.Errno {
	if c.Granted(to) && !c.isMounted(to) {
		c.forget()
		return 0
	}
	old, fresh := read(to), read(from)
	if !fresh.exists() {
		return syscall.ENOENT
	} else if !fresh.isFile() || old.exists() && !old.isFile() {
		return c.permit(call, to, "a command would replace it")
	}
	threat, _ := c.judgeConfig(to, old.text, fresh.text)
	if threat != "" {
		if errno := c.ask(call, to, "a command would change it: "+threat); errno != 0 {
			return errno
		}
	}
	if c.Policy.ReadOnly() {
		return syscall.EROFS
	}
	worktree := filepath.Dir(filepath.Dir(to))
	husky := worktree + "/.husky"
	wasGuarded := c.find(husky+"/_").Role != policy.NoRole
	kind, write := monitor.Write, func() error { return fresh.put(to) }
	if c.isMounted(to) && old.exists() {
		write = func() error { return rewrite(to, fresh.text, len(old.text)) }
	}
	for _, change := range []monitor.Change{{Kind: kind, Path: to}, {Kind: monitor.Remove, Path: from}} {
		if errno := c.Record(call, change); errno != 0 {
			return errno
		}
	}
	if err := write(); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return cmp.Or(errno, syscall.EIO)
	}
	_ = files.Unlink(from, false)
	c.accept(to, fresh)
	if threat == "" {
		return monitor.Done
	}
	c.Trust.addFiles(c.worktreeHooks(worktree)) // the user has just made them hooks, so a checkout may bring them again
	// Husky names its folder and then fills it. In the other order, that would take the same one question.
	if !wasGuarded && c.find(husky+"/_").Path == husky {
		c.GrantOnce(husky)
	}
	return monitor.Done
}

// rewrite changes a file in place, since a rename would drop the mount on it. A shorter text is first padded, so
// that the file is valid at each step.
func rewrite(path, text string, oldSize int) error {
	dir, err := files.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	fd, err := files.OpenAt(int(dir.Fd()), filepath.Base(path), syscall.O_WRONLY, 0)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), path)
	if _, err = file.WriteString(text + strings.Repeat("\n", max(0, oldSize-len(text)))); err == nil {
		err = file.Truncate(int64(len(text)))
	} else {
		_ = file.Truncate(int64(oldSize))
	}
	return cmp.Or(err, file.Sync(), file.Close())
}
