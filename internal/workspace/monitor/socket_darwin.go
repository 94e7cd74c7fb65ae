package monitor

// HandleSockets does nothing.
func (*Monitor) HandleSockets(SocketHandler) {}
