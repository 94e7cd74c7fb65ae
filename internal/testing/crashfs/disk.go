// Package crashfs is a simulated disk for tests. It promises what POSIX does and
// no more: what was not synced may be lost, torn or reordered when power fails,
// and a failed sync may drop its data while reads still show it. One seed
// and one order of calls give one outcome.
package crashfs

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"smith.example/smith/internal/core/journal"
)

// Faults are the chances, from 0 to 1, that each kind of call goes wrong.
type Faults struct {
	Write    float64 // a write stores only its start, and fails
	Sync     float64 // a sync fails
	Truncate float64 // a truncation fails
	// SkipSync is a sync that does nothing and reports success. No program can
	// survive it; it is there to show that a test notices.
	SkipSync float64
	// Capacity, if not 0, is how many bytes all files may hold together.
	Capacity int64
}

// Disk is the storage of one machine, with its page cache.
type Disk struct {
	mu        sync.Mutex
	random    *rand.Rand
	faults    Faults
	processes []*Process

	cache   journal.FS        // what reads see
	names   map[string]*inode // as in the cache
	stored  map[string]*inode // the names that are durable
	renamed []renaming        // what leads from stored to names
}

type inode struct {
	size    int64 // in the cache
	stored  []byte
	pending []change
	settled int // how many changes have left pending
}

// change is a write or, with no data, a truncation to offset.
type change struct {
	offset int64
	data   []byte
}

// renaming is a creation if from is empty, and a removal if to is.
type renaming struct {
	from, to string
	inode    *inode
}

// New returns an empty disk with no faults.
func New(seed uint64) *Disk {
	return &Disk{
		random: rand.New(rand.NewPCG(seed, 0)), cache: journal.Memory(),
		names: map[string]*inode{}, stored: map[string]*inode{},
	}
}

// SetFaults replaces the disk's faults.
func (d *Disk) SetFaults(f Faults) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.faults = f
}

// Used returns how many bytes the files hold.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used()
}

func (d *Disk) used() (total int64) {
	for _, node := range d.names {
		total += node.size
	}
	return total
}

// Durable returns a copy of what would survive the worst loss of power now.
func (d *Disk) Durable() journal.FS {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.image()
}

func (d *Disk) image() journal.FS {
	image := journal.Memory()
	for path, node := range d.stored {
		file, _ := image.Create(path) // memory does not fail
		_, _ = file.WriteAt(node.stored, 0)
	}
	return image
}

// LosePower kills every process, and keeps a random part of what was not synced.
func (d *Disk) LosePower() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.processes {
		p.die()
	}
	for _, r := range d.renamed {
		if d.chance(0.5) {
			r.apply(d.stored)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(d.stored)) {
		node := d.stored[path]
		d.scatter(node, len(node.pending))
		node.size = int64(len(node.stored))
	}
	d.processes, d.renamed, d.names, d.cache = nil, nil, maps.Clone(d.stored), d.image()
}

func (d *Disk) chance(p float64) bool { return p > 0 && d.random.Float64() < p }

func (r renaming) apply(names map[string]*inode) {
	delete(names, r.from)
	if r.to != "" {
		names[r.to] = r.inode
	}
}

// take removes and returns the oldest n pending changes.
func (node *inode) take(n int) []change {
	changes := node.pending[:n]
	node.pending, node.settled = node.pending[n:], node.settled+n
	return changes
}

func (node *inode) store(c change) {
	end := c.offset + int64(len(c.data))
	node.stored = append(node.stored, make([]byte, max(0, end-int64(len(node.stored))))...)
	if copy(node.stored[c.offset:], c.data); c.data == nil {
		node.stored = node.stored[:end]
	}
}

// scatter settles n changes by chance: each is stored, lost, or torn at any
// byte, whatever became of those before it. Holes read as zeros.
func (d *Disk) scatter(node *inode, n int) {
	keep := d.random.Float64()
	for _, c := range node.take(n) {
		if d.chance(keep) {
			node.store(c)
			continue
		}
		if len(c.data) == 0 {
			continue
		}
		cut := d.random.IntN(len(c.data))
		switch d.random.IntN(4) {
		case 0:
			node.store(change{c.offset, c.data[:cut]})
		case 1:
			node.store(change{c.offset + int64(cut), c.data[cut:]})
		case 2: // the size grew, and no data followed
			node.store(change{c.offset + int64(len(c.data)), []byte{}})
		}
	}
}
