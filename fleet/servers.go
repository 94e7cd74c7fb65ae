package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
	"smith.example/smith/session"
)

// Weaknesses lists the ways in which the servers could lose what they have acknowledged.
func (f *Fleet) Weaknesses(ctx context.Context) (found []string) {
	for _, s := range []stream{f.tickets, f.logs} {
		c := s.CachedInfo().Config
		if c.Replicas < safeReplicas {
			found = append(found, fmt.Sprintf(
				"the stream %s has %d of the %d replicas that survive the loss of a server",
				c.Name, c.Replicas, safeReplicas))
		}
		if c.Storage != jetstream.FileStorage || c.PersistMode == jetstream.AsyncPersistMode {
			found = append(found, fmt.Sprintf("the stream %s does not write to a file before it acknowledges", c.Name))
		}
		if c.MaxAge > 0 || c.MaxMsgsPerSubject > 0 ||
			c.Discard == jetstream.DiscardOld && (c.MaxBytes > 0 || c.MaxMsgs > 0) {
			found = append(found,
				fmt.Sprintf("the stream %s drops old messages, which breaks the tasks that they are part of", c.Name))
		}
	}
	servers := f.askServers(ctx)
	var unsynced []string
	for _, s := range servers {
		if !s.Data.Config.Syncs {
			unsynced = append(unsynced, "the server "+s.Server.Name)
		}
	}
	if slices.Sort(unsynced); len(unsynced) > 0 {
		return append(found, strings.Join(unsynced, ", ")+
			" can acknowledge before syncing, so a power cut can lose commits; set sync_interval: always")
	} else if len(servers) == 0 {
		return append(found,
			"the servers do not say whether they sync before they acknowledge, and by default they do not; "+
				"set sync_interval: always, and let this account import "+settingsSubject)
	}
	return found
}

// serverReport is a server's answer on settingsSubject.
type serverReport struct {
	Server struct{ Name string }
	Data   *struct {
		Disabled bool
		Storage  uint64
		Config   struct {
			Syncs      bool  `json:"sync_always"`
			MaxStorage int64 `json:"max_storage"`
		}
	}
}

// askServers returns the reports of the servers that have JetStream, if the account may ask.
func (f *Fleet) askServers(ctx context.Context) []serverReport {
	reports, _ := askAll[serverReport](ctx, f.conn, settingsSubject)
	return slices.DeleteFunc(reports, func(r serverReport) bool { return r.Data == nil || r.Data.Disabled })
}

// nearlyFull returns a warning if used is near a limit. One that is not positive is no limit.
func nearlyFull(what string, used uint64, limit int64) []string {
	if limit <= 0 || float64(used)*100 < float64(limit)*limits.FleetFullPercent {
		return nil
	}
	return []string{fmt.Sprintf("%s is %.0f%% full, and tasks pause when it has no room; "+
		"make some with `smith fleet rm --older-than AGE`, or raise its limit", what, 100*float64(used)/float64(limit))}
}

// NearlyFull warns of each of the fleet's streams, and of its account, if that is near its limit.
// What it cannot find out quickly it leaves out.
func (f *Fleet) NearlyFull(ctx context.Context) (found []string) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, name := range []string{ticketStream, logStream} {
		if s, err := f.js.Stream(ctx, name); err == nil {
			info := s.CachedInfo()
			found = slices.Concat(found, nearlyFull("the stream "+name, info.State.Bytes, info.Config.MaxBytes),
				nearlyFull("the stream "+name, info.State.Msgs, info.Config.MaxMsgs))
		}
	}
	if account, err := f.js.AccountInfo(ctx); err == nil {
		found = append(found, nearlyFull("the NATS account", account.Store, account.Limits.MaxStore)...)
		for name, tier := range account.Tiers {
			found = append(found, nearlyFull("the NATS account's tier "+name, tier.Store, tier.Limits.MaxStore)...)
		}
	}
	return found
}

// watchStorage warns of what is nearly full, the servers' own stores too, whenever that changes.
func (n *node) watchStorage(ctx context.Context) {
	for warned := []string(nil); ; {
		found := n.NearlyFull(ctx)
		for _, s := range n.askServers(ctx) {
			found = append(found, nearlyFull("the server "+s.Server.Name, s.Data.Storage, s.Data.Config.MaxStorage)...)
		}
		for _, warning := range found {
			if !slices.Contains(warned, warning) {
				n.log("warning: %s", warning)
			}
		}
		if warned = found; wait.Sleep(ctx, time.Minute) != nil {
			return
		}
	}
}

// The shares of [Config.MaxBytes], in twentieths.
const logShare, ticketShare, pluginShare, allShares = 16, 3, 1, 20

// openStream leaves a stream that exists as its operator has set it.
func (f *Fleet) openStream(ctx context.Context, name, prefix string) (stream, error) {
	config := jetstream.StreamConfig{
		Name: name, Subjects: []string{prefix + "*"}, Storage: jetstream.FileStorage, Replicas: f.replicas(),
		Discard:  jetstream.DiscardNew, // a full stream must refuse, and not forget
		MaxBytes: f.maxBytes / allShares * ticketShare,
	}
	if name == logStream {
		config.MaxBytes = f.maxBytes / allShares * logShare
	}
	var firstRefused time.Time
	s, err := retry(ctx, func(ctx context.Context) (jetstream.Stream, error) {
		s, err := f.js.Stream(ctx, name)
		if f.reconnectIfPartitioned(err); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return s, err
		}
		s, err = f.js.CreateStream(ctx, config)
		if mayPass, advice := adviceOnRefusal(err); advice != nil {
			firstRefused = cmp.Or(firstRefused, time.Now())
			if !mayPass || time.Since(firstRefused) > limits.FleetIdleTimeout {
				return nil, advice
			}
		}
		return s, err
	})
	return stream{s, f, prefix}, err
}

// errRefused marks a refusal that only the servers' operator can fix.
var errRefused = errors.New("NATS refuses")

// adviceOnRefusal explains why a stream cannot be made, if it knows. That may pass if a server is still starting.
func adviceOnRefusal(err error) (mayPass bool, advice error) {
	const (
		accountFull, noPeers, tooManyStreams, noStorage = 10002, 10005, 10027, 10047
		needsMaxBytes, noTier, streamTooLarge           = 10113, 10120, 10122
	)
	refusal := new(jetstream.APIError)
	if !errors.As(err, &refusal) {
		return false, nil
	}
	var next string
	switch refusal.ErrorCode {
	case noPeers:
		next = "a cluster needs three servers that have JetStream and room, since two cannot outlast the loss " +
			"of one; add or start the third, or use one server with no cluster"
	case needsMaxBytes:
		next = "say once how much the fleet may store, as in `smith fleet ls --storage-mib 10240`"
	case accountFull, noStorage, streamTooLarge:
		next = "give a smaller --storage-mib, or raise the limit"
	case tooManyStreams, noTier:
		next = "the account must allow three streams, with three replicas in a cluster"
	default:
		return false, nil
	}
	return refusal.ErrorCode == noPeers,
		session.Errorf(errRefused, "NATS refuses to make the fleet's streams (%s); %s", refusal.Description, next)
}
