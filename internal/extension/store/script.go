package store

import (
	"crypto/rand"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/extension/lua"
)

// Confine returns an engine for a plugin of one file that shares its process with no other.
func Confine(c *config.Config, source string) (api.Engine, error) {
	bounds, err := readLimits(c)
	code := &lua.Source{Name: "script", Files: map[string]string{entryFile: source}, Single: true}
	return lua.Isolated(code, rand.Text(), noCache{}, bounds), err
}

type noCache struct{}

func (noCache) Get() ([]byte, bool) { return nil, false }
func (noCache) Put([]byte)          {}
