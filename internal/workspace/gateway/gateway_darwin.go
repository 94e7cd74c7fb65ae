package gateway

import (
	"syscall"

	"smith.example/smith/internal/workspace/monitor"
	"smith.example/smith/options"
)

// Gateway has nothing to do on macOS, which has no monitor.
type Gateway struct{}

// New returns a gateway that is never called.
func New(*Namespace) *Gateway { return &Gateway{} }

// Handle lets the call continue.
func (*Gateway) Handle(*monitor.Call, monitor.Observer, monitor.Socket) syscall.Errno { return 0 }

// Publish does nothing.
func (*Gateway) Publish([]int) {}

// Sweep does nothing.
func (*Gateway) Sweep() {}

// Close does nothing.
func (*Gateway) Close() {}

// PublishAll has nothing to publish.
func (*Gateway) PublishAll() []options.Port { return nil }
