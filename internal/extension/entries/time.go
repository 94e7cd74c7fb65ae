package entries

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/wait"
)

func timeEntries() []api.Entry {
	timer := []string{"milliseconds", "callback fun(ctx: smith.Context)"}
	return []api.Entry{
		{
			Name: "time.now", Untrusted: api.Clock, Phase: api.Reads,
			Doc:  "Returns the time, in milliseconds since 1970.",
			Func: func(c *api.Call) int64 { return extension.Of(c).Options.Clock().UnixMilli() },
		},
		{
			Name: "time.format", Params: []string{"milliseconds"}, Untrusted: api.Clock, Phase: api.Reads,
			Doc:  "Formats a time in the local zone, as RFC 3339.",
			Func: func(_ *api.Call, millis int64) string { return time.UnixMilli(millis).Format(time.RFC3339) },
		},
		{
			Name: "time.sleep", Params: []string{"milliseconds"}, Untrusted: api.Clock, Func: sleep,
			Doc: "Waits, without blocking the plugin's other calls.",
		},
		{
			Name: "time.after", Params: timer, Untrusted: api.Clock,
			Doc: "Calls a function once, later. Returns the timer's id. " +
				"Timers end at a reload, and when the session closes.",
			Func: func(c *api.Call, millis float64, f api.Func) (int, error) { return setTimer(c, millis, f, false) },
		},
		{
			Name: "time.every", Params: timer, Untrusted: api.Clock,
			Doc:  "Calls a function repeatedly, until it fails or is cancelled. Returns the timer's id.",
			Func: func(c *api.Call, millis float64, f api.Func) (int, error) { return setTimer(c, millis, f, true) },
		},
		{
			Name: "time.cancel", Params: []string{"timer"}, Untrusted: api.Clock,
			Doc:  "Cancels a timer.",
			Func: func(c *api.Call, id int) { extension.PerGeneration[timers](c).remove(c.Plugin, id) },
		},
	}
}

func duration(millis float64) time.Duration {
	if !(millis > 0) { // NaN too
		return 0
	}
	return time.Duration(min(millis, math.MaxInt32) * float64(time.Millisecond))
}

func sleep(c *api.Call, millis float64) error {
	limit := limits.PluginSleep
	if c.Event != "" {
		limit = limits.PluginHandlerSleep
	}
	d := duration(millis)
	if time.Duration(c.Slept.Add(int64(d))) > limit {
		return fmt.Errorf("this call may sleep for %s in all; use smith.time.after", limit)
	}
	return wait.Sleep(c.Ctx, d)
}

// timers are a generation's timers, each with a goroutine of the runtime's.
type timers struct {
	mu   sync.Mutex
	last int
	set  map[int]timer
}

type timer struct {
	owner  *api.Plugin
	cancel context.CancelFunc
}

// add returns a new timer's id, and a context that ends when it is removed.
func (t *timers) add(lifetime context.Context, p *api.Plugin) (int, context.Context, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	count := 0
	for _, other := range t.set {
		if other.owner == p {
			count++
		}
	}
	if count >= limits.PluginTimers {
		return 0, nil, fmt.Errorf("a plugin can have at most %d timers", limits.PluginTimers)
	}
	ctx, cancel := context.WithCancel(lifetime)
	if t.set == nil {
		t.set = map[int]timer{}
	}
	t.last++
	t.set[t.last] = timer{p, cancel}
	return t.last, ctx, nil
}

func (t *timers) remove(p *api.Plugin, id int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.set[id].owner == p {
		t.set[id].cancel()
		delete(t.set, id)
	}
}

func setTimer(c *api.Call, millis float64, f api.Func, repeat bool) (int, error) {
	g, all, delay := extension.Of(c), extension.PerGeneration[timers](c), duration(millis)
	id, ctx, err := all.add(g.Lifetime, f.Plugin)
	if err != nil {
		return 0, err
	}
	if repeat {
		delay = max(delay, limits.PluginTimerPeriod)
	}
	release := g.Keep(f)
	g.Go(func(context.Context) {
		defer release()
		defer all.remove(f.Plugin, id)
		for wait.Sleep(ctx, delay) == nil {
			if err := fireTimer(g, f); err != nil || !repeat {
				return
			}
		}
	})
	return id, nil
}

func fireTimer(g *extension.Generation, f api.Func) error {
	return g.RunDetached(g.Lifetime, "timer", &api.Work{}, func(c *api.Call) error {
		err := f.Call(c, nil)
		if err != nil {
			extension.Report(c, f.Plugin, err)
		}
		return err
	})
}
