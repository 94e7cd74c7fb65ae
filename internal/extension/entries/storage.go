package entries

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/policy"
)

func storageEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "storage.get", Params: []string{"key"}, Untrusted: api.Open, Phase: api.Reads, Func: getStored,
			Doc: "Returns a value that this plugin has stored, in any session, or nil.",
		},
		{
			Name: "storage.keys", Untrusted: api.Open, Phase: api.Reads, Doc: "Lists this plugin's keys, in order.",
			Func: func(c *api.Call) ([]string, error) {
				values, err := readStorage(c)
				return slices.Sorted(maps.Keys(values)), err
			},
		},
		{
			Name: "storage.set", Params: []string{"key", "value?"}, Untrusted: api.Open,
			Doc: "Stores a value, which is on disk when this returns; nil deletes it. It is never rolled back.",
			Func: func(c *api.Call, key string, value any) error {
				_, err := store(c, key, value, func([]byte) bool { return true })
				return err
			},
		},
		{
			Name: "storage.update", Params: []string{"key", "change fun(value: any, ctx: smith.Context): any"},
			Untrusted: api.Open, Func: updateStored,
			Doc: "Stores and returns what a function makes of a value. If another call or another smith changes " +
				"the value meanwhile, the function is called again.",
		},
		{
			Name: "fs.read_own", Params: []string{"path"}, Untrusted: api.Open, Phase: api.Reads, Fails: true,
			Func: readOwn,
			Doc:  "Returns a file of this plugin's folder, by its path there. Hidden files are refused.",
		},
	}
}

func storagePath(c *api.Call) string {
	return filepath.Join(c.Plugin.StorageDir(c.Config), "values.cbor")
}

// readStorage needs no lock, since the file is only ever replaced.
func readStorage(c *api.Call) (map[string]cbor.RawMessage, error) {
	values := map[string]cbor.RawMessage{}
	data, err := os.ReadFile(storagePath(c))
	if errors.Is(err, fs.ErrNotExist) {
		return values, nil
	} else if err != nil {
		return nil, err
	}
	if err := api.Unmarshal(data, &values); err != nil || values == nil {
		return nil, fmt.Errorf("%s is damaged; delete it to start with empty storage", storagePath(c))
	}
	return values, nil
}

func readStored(c *api.Call, key string) (value any, encoded []byte, err error) {
	values, err := readStorage(c)
	if encoded = values[key]; encoded != nil {
		err = api.Unmarshal(encoded, &value)
	}
	return value, encoded, err
}

func getStored(c *api.Call, key string) (any, error) {
	value, _, err := readStored(c, key)
	return value, err
}

// store writes a value if expected accepts the one that is there, and reports whether it did.
func store(c *api.Call, key string, value any, expected func(old []byte) bool) (bool, error) {
	if err := api.CheckData(value); err != nil {
		return false, err
	}
	folder, err := config.LockFolder(c.Plugin.StorageDir(c.Config))
	if err != nil {
		return false, err
	}
	defer folder.Close()
	values, err := readStorage(c)
	if err != nil || !expected(values[key]) {
		return false, err
	}
	if value == nil {
		delete(values, key)
	} else if values[key], err = api.Marshal(value); err != nil {
		return false, err
	}
	data, err := api.Marshal(values)
	if err != nil {
		return false, err
	}
	if len(data) > limits.PluginStorageBytes {
		return false, fmt.Errorf("a plugin can store at most %d MiB; delete some keys", limits.PluginStorageBytes>>20)
	}
	if err := renameio.WriteFile(storagePath(c), data, 0o600, renameio.WithTempDir(folder.Name())); err != nil {
		return false, err
	}
	return true, folder.Sync()
}

// updateStored holds no lock while the plugin's code runs, so a slow function cannot block another smith.
func updateStored(c *api.Call, key string, change api.Func) (any, error) {
	child, err := extension.NestedCall(c)
	if err != nil {
		return nil, err
	}
	for range limits.PluginStorageTries {
		old, encoded, err := readStored(c, key)
		if err != nil {
			return nil, err
		}
		var value any
		if err := change.Call(child, &value, old); err != nil {
			return nil, errors.New(err.Error()) // raised, even if the function returned nil and a message
		}
		isUnchanged := func(now []byte) bool { return bytes.Equal(now, encoded) }
		if stored, err := store(c, key, value, isUnchanged); stored || err != nil {
			return value, err
		}
	}
	return nil, fmt.Errorf("%q changed each time that the function ran; it must not set that key itself", key)
}

// ownFolder is empty for a plugin that is one file, built in or written in Go.
func ownFolder(c *api.Call) string {
	if info, err := os.Stat(c.Plugin.Source); err != nil || !info.IsDir() || !filepath.IsAbs(c.Plugin.Source) {
		return ""
	}
	return c.Plugin.Source
}

// readOwn refuses hidden files, since a folder that is being worked on may hold a .env or a .git.
func readOwn(c *api.Call, path string) ([]byte, error) {
	folder := ownFolder(c)
	if folder == "" {
		return nil, errors.New("this plugin has no folder; make it a folder with an init.lua")
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(folder, path))
	if !filepath.IsLocal(path) || err == nil &&
		(!policy.Within(target, folder) || strings.Contains(strings.TrimPrefix(target, folder), "/.")) {
		return nil, fmt.Errorf("%s is hidden, or outside the plugin's folder", path)
	} else if err != nil {
		return nil, fsError(path, err)
	}
	data, err := files.Read(target)
	return data, fsError(path, err)
}
