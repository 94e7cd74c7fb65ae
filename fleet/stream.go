package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/wait"
)

// stream is a stream with one subject for each task.
type stream struct {
	jetstream.Stream
	fleet  *Fleet
	prefix string
}

// message is a message of a stream. The zero value stands for none.
type message struct {
	task   string
	seq    uint64
	time   time.Time
	header nats.Header
	data   []byte
}

// stampHeader tells a message from any other, so that its publisher can know it again.
const stampHeader = "Smith-Stamp"

// errFenced means that somebody else has appended to the subject.
var errFenced = errors.New("the task has been taken over")

// retry tries again until an attempt succeeds or ctx ends. Each attempt gets
// longer than the last, so a lost request costs little and a slow one gets through.
func retry[T any](ctx context.Context, attempt func(context.Context) (T, error)) (result T, err error) {
	const firstLimit, lastLimit = time.Second, 30 * time.Second
	for limit := firstLimit; ; {
		once, cancel := context.WithTimeout(ctx, limit)
		var failure error
		if result, failure = attempt(once); once.Err() != nil {
			limit = min(2*limit, lastLimit)
		}
		cancel()
		if failure == nil || errors.Is(failure, errFenced) || errors.Is(failure, nats.ErrConnectionClosed) ||
			errors.Is(failure, jetstream.ErrJetStreamNotEnabledForAccount) || errors.Is(failure, errRefused) {
			return result, failure
		}
		if err == nil || !errors.Is(failure, context.DeadlineExceeded) {
			err = failure // a refusal says more than a timeout
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			return result, ctx.Err()
		} else if wait.Sleep(ctx, retryPause) != nil {
			return result, fmt.Errorf("NATS did not answer as it should: %w", err)
		}
	}
}

const retryPause = 100 * time.Millisecond

// append publishes a message on condition that the task's last one has the stream
// sequence after. A publish that fails may have landed all the same, so nothing
// counts until the stream has been read again and shows whose message is last.
func (s stream) append(
	ctx context.Context, task string, after uint64, header nats.Header, data []byte,
) (uint64, error) {
	header.Set(stampHeader, rand.Text())
	return s.publish(ctx, task, after, header, data, false)
}

// appendFirst sends a task's first message at once, and returns a function that waits for the outcome.
// Messages that are sent one after another land in that order, unless one is lost on the way.
func (s stream) appendFirst(task string, header nats.Header, data []byte) (outcome func(context.Context) error) {
	header.Set(stampHeader, rand.Text())
	sent, err := s.fleet.js.PublishMsgAsync(&nats.Msg{Subject: s.prefix + task, Header: maps.Clone(header), Data: data},
		jetstream.WithExpectLastSequencePerSubject(0), jetstream.WithRetryAttempts(0))
	return func(ctx context.Context) error {
		if err == nil {
			select {
			case <-sent.Ok():
				return nil
			case <-sent.Err():
			case <-ctx.Done():
			}
		}
		_, err := s.publish(ctx, task, 0, header, data, true)
		return err
	}
}

// publish is append for a message that has its stamp. If inDoubt is set, it may have landed already.
func (s stream) publish(
	ctx context.Context, task string, after uint64, header nats.Header, data []byte, inDoubt bool,
) (uint64, error) {
	stamp, warned := header.Get(stampHeader), false
	return retry(ctx, func(ctx context.Context) (uint64, error) {
		if inDoubt {
			switch last, err := s.get(ctx, task, 0); {
			case err != nil:
				return 0, err
			case last.header.Get(stampHeader) == stamp:
				return last.seq, nil
			case last.seq > after || last.seq == 0 && after > 0:
				return 0, errFenced
			}
		}
		inDoubt = true
		ack, err := s.fleet.js.PublishMsg(ctx, &nats.Msg{Subject: s.prefix + task, Header: header, Data: data},
			jetstream.WithExpectLastSequencePerSubject(after), jetstream.WithRetryAttempts(0))
		if cause := storageFull(err); cause != "" && !warned {
			warned = true
			s.fleet.log("%s: waiting, since NATS has no room (%s); make some with `smith fleet rm`, or raise its limit",
				task, cause)
		}
		return cmp.Or(ack, &jetstream.PubAck{}).Sequence, err
	})
}

// storageFull returns the server's message if it has refused a message for lack of room.
func storageFull(err error) string {
	const accountFull, serverFull, streamFull = 10002, 10023, 10077
	if refusal := new(jetstream.APIError); errors.As(err, &refusal) &&
		slices.Contains([]jetstream.ErrorCode{accountFull, serverFull, streamFull}, refusal.ErrorCode) {
		return refusal.Description
	}
	return ""
}

// purge deletes a task's messages before a sequence, or with 0, all of them.
func (s stream) purge(ctx context.Context, task string, before uint64) error {
	_, err := retry(ctx, func(ctx context.Context) (any, error) {
		return nil, s.Purge(ctx, jetstream.WithPurgeSubject(s.prefix+task), jetstream.WithPurgeSequence(before))
	})
	return err
}

// get asks the stream's leader for a task's first message from a sequence on, or with 0, for its last.
func (s stream) get(ctx context.Context, task string, from uint64) (message, error) {
	var raw *jetstream.RawStreamMsg
	var err error
	if from == 0 {
		raw, err = s.GetLastMsgForSubject(ctx, s.prefix+task)
	} else {
		raw, err = s.GetMsg(ctx, from, jetstream.WithGetMsgSubject(s.prefix+task))
	}
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return message{}, nil
	} else if err != nil {
		s.fleet.reconnectIfPartitioned(err)
		return message{}, err
	}
	return message{task, raw.Sequence, raw.Time, raw.Header, raw.Data}, nil
}

func (s stream) last(ctx context.Context, task string) (message, error) {
	return retry(ctx, func(ctx context.Context) (message, error) { return s.get(ctx, task, 0) })
}

// next returns a task's first message after a sequence.
func (s stream) next(ctx context.Context, task string, after uint64) (message, error) {
	return retry(ctx, func(ctx context.Context) (message, error) { return s.get(ctx, task, after+1) })
}

// each yields a task's messages after a sequence, a request for each. That is
// quicker for a few than to make a consumer.
func (s stream) each(ctx context.Context, task string, after uint64) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for {
			m, err := s.next(ctx, task, after)
			if after = m.seq; err == nil && m.seq == 0 || !yield(m, err) || err != nil {
				return
			}
		}
	}
}
