package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/extension/install"
	"smith.example/smith/internal/limits"
	"smith.example/smith/session"
)

// SendPlugin stores the plugin at a path in the fleet, and returns the hash by
// which a task names it and a node allows it.
func (f *Fleet) SendPlugin(ctx context.Context, path string) (hash string, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	p, err := install.Read(path)
	if err != nil {
		return "", session.Errorf(session.ErrInvalid, "%w", err)
	}
	packed, err := p.Pack()
	if err != nil {
		return "", err
	}
	return p.Hash, f.putPlugin(ctx, p.Hash, packed)
}

func (f *Fleet) putPlugin(ctx context.Context, hash string, packed []byte) error {
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	_, err := retry(ctx, func(ctx context.Context) (*jetstream.ObjectInfo, error) {
		bucket, err := f.js.ObjectStore(ctx, pluginBucket)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			bucket, err = f.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
				Bucket: pluginBucket, Replicas: f.replicas(),
				MaxBytes: max(0, f.logs.CachedInfo().Config.MaxBytes) / logShare * pluginShare,
			})
			if mayPass, advice := adviceOnRefusal(err); advice != nil && !mayPass {
				return nil, advice
			}
		}
		if err != nil {
			return nil, err
		}
		// Storing it again would break a node that is reading it.
		if info, err := bucket.GetInfo(ctx, hash); !errors.Is(err, jetstream.ErrObjectNotFound) {
			return info, err
		}
		return bucket.PutBytes(ctx, hash, packed)
	})
	return err
}

// answerCanRun tells those who ask whether the node could run a task, until ctx ends.
func (n *node) answerCanRun(ctx context.Context, asked *nats.Subscription) {
	var answering sync.WaitGroup
	defer answering.Wait()
	defer unsubscribe(asked)
	for ctx.Err() == nil && asked.IsValid() {
		var wanted requirements
		m, err := asked.NextMsgWithContext(ctx)
		if err != nil || json.Unmarshal(m.Data, &wanted) != nil {
			continue
		}
		answering.Go(func() {
			// No answer means no. While a plugin is slow to load, a yes only has it ask again.
			yes := sync.OnceFunc(func() { _ = m.Respond(nil) })
			defer time.AfterFunc(requestTimeout/2, yes).Stop()
			if _, err := n.canRun(ctx, wanted); err == nil {
				yes()
			}
		})
	}
}

// canRun returns the paths of the plugins that are needed, or says what the node lacks.
// It remembers a lack for a while, since a long queue asks again and again.
func (n *node) canRun(ctx context.Context, wanted requirements) (plugins []string, err error) {
	if wanted.Ticket != nil {
		if _, err := readTask(wanted.Ticket); err != nil {
			return nil, err
		}
	}
	key := fmt.Sprintf("%q %q", wanted.Model, wanted.Plugins)
	known, _ := n.canRunCache.LoadOrStore(key, sync.OnceValues(func() ([]string, error) {
		plugins, err := n.prepare(context.WithoutCancel(ctx), wanted)
		if err != nil {
			time.AfterFunc(limits.FleetIdleTimeout, func() { n.canRunCache.Delete(key) })
		}
		return plugins, err
	}))
	return known.(func() ([]string, error))()
}

func (n *node) prepare(ctx context.Context, wanted requirements) (plugins []string, err error) {
	for _, hash := range wanted.Plugins {
		if !slices.Contains(n.AllowPlugins, hash) {
			return nil, fmt.Errorf("it does not allow the plugin %s; its operator can, with --allow-plugin", hash)
		}
		path, err := n.plugin(ctx, hash)
		if err != nil {
			return nil, fmt.Errorf("it cannot get the plugin %s: %w", hash, err)
		}
		plugins = append(plugins, path)
	}
	return plugins, n.env.ResolveModel(wanted.Model, plugins)
}

// plugin fetches a plugin once. Anyone may have stored it, so its hash is computed here.
func (n *node) plugin(ctx context.Context, hash string) (string, error) {
	n.unpacking.Lock()
	defer n.unpacking.Unlock()
	if path, ok := n.unpacked[hash]; ok {
		return path, nil
	}
	ctx, cancel := withClientTimeout(ctx)
	defer cancel()
	bucket, err := n.js.ObjectStore(ctx, pluginBucket)
	if err != nil {
		return "", err
	}
	object, err := bucket.Get(ctx, hash)
	if err != nil {
		return "", err
	}
	defer object.Close()
	packed, err := io.ReadAll(io.LimitReader(object, limits.TaskChangedBytes))
	dir := filepath.Join(n.dir, "plugins", hash)
	if err = errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	path, found, err := n.unpack(packed, dir)
	if err != nil {
		return "", err
	} else if found != hash {
		return "", fmt.Errorf("what the fleet stores under that name has the hash %s", found)
	}
	n.unpacked[hash] = path
	return path, nil
}
