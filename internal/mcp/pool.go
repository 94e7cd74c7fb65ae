package mcp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/plain"
	"smith.example/smith/options"
)

// Pool is the servers that some sessions share. Set its fields before use.
type Pool struct {
	// Extra are servers in addition to those in the files.
	Extra map[string]options.MCPServer
	// Withholds names the variables that a server gets only if its definition sets them.
	Withholds func(name string) bool
	// Mask replaces the secrets in a text that is cut, saved or shown as progress.
	Mask func(text string) string
	// OutputDir is where results that are too long for a model are saved.
	OutputDir string

	mu      sync.Mutex
	servers []*server
}

// Configure reads the files. It stops the servers that are gone or changed, and
// starts only those that have failed. Problems become warnings on c.
func (p *Pool) Configure(c *config.Config) error {
	entries, err := readEntries(c, p.Extra)
	if err != nil {
		c.Warn("skipped MCP servers: %v", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	old := slices.Clone(p.servers)
	p.servers = nil
	for _, e := range entries {
		if e.problem != nil {
			c.Warn("skipped the MCP server %s in %s: %v", e.name, e.source, e.problem)
		}
		if at := slices.IndexFunc(old, func(s *server) bool { return reflect.DeepEqual(s.entry, e) }); at >= 0 {
			old[at].restartIfFailed()
			p.servers = append(p.servers, old[at])
			old = slices.Delete(old, at, at+1)
		} else {
			p.servers = append(p.servers, newServer(p, c, e))
		}
	}
	closeAll(old)
	return err
}

func (p *Pool) all() []*server {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.servers
}

func (p *Pool) usable() []*server {
	return slices.DeleteFunc(slices.Clone(p.all()), func(s *server) bool { return !s.usable() })
}

// Start connects to the servers, in the background.
func (p *Pool) Start() {
	for _, s := range p.usable() {
		s.latest()
	}
}

// Close stops the servers, with all that they have started.
func (p *Pool) Close() { closeAll(p.all()) }

func closeAll(servers []*server) {
	var closing sync.WaitGroup
	for _, s := range servers {
		closing.Go(s.close)
	}
	closing.Wait()
}

func (p *Pool) find(name string) (*server, error) {
	var names []string
	for _, s := range p.all() {
		switch {
		case s.name != name:
			names = append(names, s.name)
		case s.problem != nil:
			return nil, s.wrapError(s.problem)
		case !s.usable():
			return nil, s.wrapError(errors.New("it is disabled"))
		default:
			return s, nil
		}
	}
	return nil, fmt.Errorf("there is no MCP server %q%s", name, plain.Suggest(name, names))
}
