package wasm

import (
	"encoding/binary"
	"math/rand/v2"

	"smith.example/smith/internal/limits"
)

const wasiModule = "wasi_snapshot_preview1"

const (
	errnoBadFile = 8
	// wasiFuel is the price of any WASI call: about what leaving compiled code takes.
	wasiFuel = 100
	// tickNanos is how far the clock moves when it is read. Go's runtime needs it to move.
	tickNanos = 1000
)

// fakeSystem is the clock and the randomness that WASI shows. It is the same at the start of every call.
type fakeSystem struct {
	nanos  uint64
	random rand.PCG
}

// wasiFunction returns a function of WASI with nothing behind it. There are no
// arguments or variables, and no descriptors but the two that print.
func wasiFunction(name string) hostFunction {
	stub := func(signature string, serve func(r *run, args []uint64) (errno uint64)) hostFunction {
		return hostFunction{signature, func(r *run, stack []uint64) {
			r.consume(wasiFuel)
			stack[0] = serve(r, stack)
		}}
	}
	switch name {
	case "args_sizes_get", "environ_sizes_get":
		return stub("ii:i", func(r *run, args []uint64) uint64 {
			r.put(uint32(args[0]), 0)
			r.put(uint32(args[1]), 0)
			return 0
		})
	case "args_get", "environ_get", "sched_yield":
		return stub("", func(*run, []uint64) uint64 { return 0 })
	case "clock_time_get":
		return stub("iIi:i", (*run).readClock)
	case "random_get":
		return stub("ii:i", (*run).readRandom)
	case "fd_write":
		return stub("iiii:i", (*run).print)
	case "poll_oneoff":
		return stub("iiii:i", (*run).poll)
	case "proc_exit":
		return hostFunction{"i:", func(_ *run, args []uint64) { haltf("it exited with code %d", uint32(args[0])) }}
	}
	return stub("", func(*run, []uint64) uint64 { return errnoBadFile })
}

func (r *run) readClock(args []uint64) uint64 {
	r.system.nanos += tickNanos
	r.put(uint32(args[2]), uint32(r.system.nanos), uint32(r.system.nanos>>32))
	return 0
}

func (r *run) readRandom(args []uint64) uint64 {
	to := r.view(uint32(args[0]), int64(uint32(args[1])))
	r.consume(int64(len(to)))
	for i := range to {
		to[i] = byte(r.system.random.Uint64())
	}
	return 0
}

func (r *run) print(args []uint64) uint64 {
	const vectorBytes = 8
	if descriptor := uint32(args[0]); descriptor != 1 && descriptor != 2 {
		return errnoBadFile
	}
	vectors, written := r.view(uint32(args[1]), int64(uint32(args[2]))*vectorBytes), 0
	r.consume(int64(len(vectors)))
	for at := 0; at < len(vectors); at += vectorBytes {
		text := r.view(word(vectors, at), int64(word(vectors, at+4)))
		r.emit(int64(len(text)))
		r.printed = append(r.printed, text[:min(len(text), limits.WASMPrintBytes-len(r.printed))]...)
		written += len(text)
	}
	r.put(uint32(args[3]), uint32(written))
	return 0
}

// poll ends every wait at once, and moves the clock past the longest.
func (r *run) poll(args []uint64) uint64 {
	const (
		subscriptionBytes, typeAt, timeoutAt, flagsAt = 48, 8, 24, 40
		eventBytes, errnoAt, eventTypeAt              = 32, 8, 10
		clockEvent, absolute                          = 0, 1
	)
	count := int64(uint32(args[2]))
	subscriptions, events := r.view(uint32(args[0]), count*subscriptionBytes), r.view(uint32(args[1]), count*eventBytes)
	r.consume(int64(len(subscriptions)))
	now := r.system.nanos
	for i := range count {
		subscription, event := subscriptions[i*subscriptionBytes:], [eventBytes]byte{}
		copy(event[:errnoAt], subscription) // the guest's own data
		event[eventTypeAt] = subscription[typeAt]
		until := binary.LittleEndian.Uint64(subscription[timeoutAt:])
		if subscription[flagsAt]&absolute == 0 {
			until += now
		}
		if subscription[typeAt] == clockEvent {
			r.system.nanos = max(r.system.nanos, until)
		} else {
			event[errnoAt] = errnoBadFile
		}
		copy(events[i*eventBytes:], event[:])
	}
	r.put(uint32(args[3]), uint32(count))
	return 0
}
