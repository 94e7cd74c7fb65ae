package fleet

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"smith.example/smith/internal/wait"
)

// selection says which messages to follow.
type selection struct {
	// task may be "*".
	task string
	// latest begins with each task's last message, and leaves out the data. It may yield one twice.
	latest bool
	// stored stops at the end of what is there now.
	stored bool
}

func (s stream) consumerFor(ctx context.Context, r selection, after uint64) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		FilterSubject: s.prefix + r.task, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 10 * time.Second,
	}
	if r.latest {
		config.DeliverPolicy, config.OptStartSeq, config.HeadersOnly = jetstream.DeliverLastPerSubjectPolicy, 0, true
	}
	return retry(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		consumer, err := s.CreateConsumer(ctx, config)
		s.fleet.reconnectIfPartitioned(err)
		return consumer, err
	})
}

// follow yields messages in order and with no gap, across the loss of servers. The
// library's ordered consumer would do, but that it ignores ctx while the servers are away.
func (s stream) follow(ctx context.Context, r selection) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for after := uint64(0); ; {
			consumer, err := s.consumerFor(ctx, r, after)
			if err != nil {
				yield(message{}, err)
				return
			}
			ended := r.stored && consumer.CachedInfo().NumPending == 0
			if !ended {
				for next, meta := range consume(ctx, consumer) {
					after = meta.Sequence.Stream
					if ended = !yield(s.delivered(next, meta), nil) || r.stored && meta.NumPending == 0; ended {
						break
					}
				}
			}
			if s.deleteConsumer(ctx, consumer); ended {
				return
			}
			_ = wait.Sleep(ctx, retryPause)
		}
	}
}

// deleteConsumer frees a consumer's place, of which an account may have few. If it fails, the consumer expires.
func (s stream) deleteConsumer(ctx context.Context, consumer jetstream.Consumer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	_ = s.DeleteConsumer(ctx, consumer.CachedInfo().Name)
}

// consume yields a consumer's messages until one may have been lost, or ctx ends.
func consume(ctx context.Context, consumer jetstream.Consumer) iter.Seq2[jetstream.Msg, *jetstream.MsgMetadata] {
	return func(yield func(jetstream.Msg, *jetstream.MsgMetadata) bool) {
		const buffered, quiet = 8 << 20, 3 * time.Second
		messages, err := consumer.Messages(jetstream.PullMaxBytes(buffered), jetstream.PullExpiry(4*time.Second),
			jetstream.PullHeartbeat(time.Second))
		if err != nil {
			return
		}
		defer messages.Stop()
		for received := uint64(0); ctx.Err() == nil; {
			waiting, cancel := context.WithTimeout(ctx, quiet)
			next, err := messages.Next(jetstream.NextContext(waiting))
			if cancel(); errors.Is(err, context.DeadlineExceeded) && hasSentOnly(ctx, consumer, received) {
				continue
			} else if err != nil {
				return
			}
			received++
			if meta, err := next.Metadata(); err != nil || meta.Sequence.Consumer != received || !yield(next, meta) {
				return
			}
		}
	}
}

// hasSentOnly finds out whether the last message was lost, which no later one shows.
func hasSentOnly(ctx context.Context, consumer jetstream.Consumer, count uint64) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	info, err := consumer.Info(ctx)
	return err == nil && info.Delivered.Consumer == count
}

// latest returns each task's last message, without its data.
func (s stream) latest(ctx context.Context) (map[string]message, error) {
	all := map[string]message{}
	for m, err := range s.follow(ctx, selection{task: "*", latest: true, stored: true}) {
		if err != nil {
			return nil, fmt.Errorf("listing the tasks: %w", err)
		}
		all[m.task] = m
	}
	return all, nil
}

func (s stream) delivered(m jetstream.Msg, meta *jetstream.MsgMetadata) message {
	return message{
		strings.TrimPrefix(m.Subject(), s.prefix),
		meta.Sequence.Stream,
		meta.Timestamp,
		m.Headers(),
		m.Data(),
	}
}
