package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
)

// UpdateJSON changes a JSON file under a lock: it reads the file again, lets
// edit change it, and replaces it atomically. Other keys, comments, the mode
// and a symbolic link are kept, and a file that does not parse is left alone.
// An absent file is created with mode perm, and its folders as private ones.
func UpdateJSON(path string, perm fs.FileMode, edit func(*Document) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder, err := LockFolder(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	defer folder.Close()

	old, err := readFile(path)
	if err != nil && !isNotExist(err) {
		return err
	}
	text, err := DecodeText(path, old)
	if err != nil {
		return err
	}
	doc, err := parseDocument(path, text)
	if err != nil {
		return err
	}
	if err := edit(doc); err != nil {
		return err
	}
	data := doc.tree.Pack()
	if bytes.IndexByte(old, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	err = renameio.WriteFile(path, data, perm, renameio.WithTempDir(folder.Name()))
	if err == nil {
		err = folder.Sync()
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// LockFolder locks a folder until it is closed. A lock on the file itself
// would not outlast the file's replacement.
func LockFolder(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return folder, nil
}

// Set gives a value to the member that keys lead to, making objects on the way.
func (d *Document) Set(value any, keys ...string) error {
	at := &d.tree
	indent, step := "", d.indentStep()
	for _, key := range keys {
		object, ok := at.Value.(*hujson.Object)
		if !ok {
			return fmt.Errorf("%s: cannot set %s, because what should hold %q is not an object",
				d.position(at.StartOffset), strings.Join(keys, "."), key)
		}
		found := memberIndex(at, key)
		if found < 0 {
			found = len(object.Members)
			appendMember(object, key, indent, step)
		}
		at = &object.Members[found].Value
		indent += step
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, step)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	parsed, err := hujson.Parse(encoded.Bytes())
	if err != nil {
		return err
	}
	at.Value = parsed.Value
	d.tree.UpdateOffsets()
	return nil
}

// Delete removes the member that keys lead to, and reports whether there was one.
func (d *Document) Delete(keys ...string) bool {
	holder, last := d.find(keys[:len(keys)-1]), keys[len(keys)-1]
	if memberIndex(holder, last) < 0 {
		return false
	}
	object := holder.Value.(*hujson.Object)
	for i := memberIndex(holder, last); i >= 0; i = memberIndex(holder, last) {
		// What precedes a member may be a comment on the one before it.
		comments := bytes.TrimRight(object.Members[i].Name.BeforeExtra, " \t\n")
		object.Members = slices.Delete(object.Members, i, i+1)
		next := &object.AfterExtra
		if i < len(object.Members) {
			next = &object.Members[i].Name.BeforeExtra
		}
		if len(comments) > 0 {
			*next = slices.Concat(comments, []byte("\n"), bytes.TrimPrefix(*next, []byte("\n")))
		}
	}
	d.tree.UpdateOffsets()
	return true
}

// appendMember adds an empty object on a line of its own, after any comments.
func appendMember(object *hujson.Object, key, indent, step string) {
	before := strings.TrimRight(string(object.AfterExtra), " \t\n") + "\n" + indent + step
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(before), Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	object.AfterExtra = hujson.Extra("\n" + indent)
}

// indentStep is the indentation of the file's first member, or two spaces.
func (d *Document) indentStep() string {
	if top := members(&d.tree); len(top) > 0 {
		before := string(top[0].Name.BeforeExtra)
		if at := strings.LastIndexByte(before, '\n'); at >= 0 && strings.TrimSpace(before[at:]) == "" {
			return before[at+1:]
		}
	}
	return "  "
}
