package monitor

// Monitor has no listeners on macOS.
type Monitor struct{}

type command struct{}

// New returns a monitor that reports nothing.
func New() *Monitor { return &Monitor{} }

// Listen is never called, since no filter can be installed.
func (*Monitor) Listen(int) error { return nil }

// Expect does nothing.
func (*Monitor) Expect(uint64, Observer) (forget func()) { return func() {} }

// Close does nothing.
func (*Monitor) Close() {}

// Announce does nothing.
func Announce(uint64) {}

// Finished is always true.
func (*Call) Finished() bool { return true }

// CommandAlive is always false.
func (*Call) CommandAlive() bool { return false }
