package serve

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"smith.example/smith/internal/limits"
	"smith.example/smith/internal/protocol"
)

// The pipe is in memory, since a real socket would keep the test's clock from moving.
func TestOnlyAStalledClientIsHungUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		server := &protocol.Server{Conn: protocol.Lines(&clientConn{theirs, func() {}}, 100)}
		served := make(chan error)
		go func() { served <- server.Serve(t.Context(), nil) }()
		synctest.Wait()

		const steps = 10
		go func() { _ = server.Send(make([]byte, 2*steps*writeChunk)) }() // Serve returns its failure
		for range steps {
			time.Sleep(limits.StalledClient - time.Second)
			if _, err := ours.Read(make([]byte, writeChunk)); err != nil {
				t.Fatalf("a slow client was hung up on: %v", err)
			}
		}
		stalled := time.Now()
		if err := <-served; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(stalled) != limits.StalledClient {
			t.Errorf("after %v the connection ended with %v", time.Since(stalled), err)
		}
	})
}
