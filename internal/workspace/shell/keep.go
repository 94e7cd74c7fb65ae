package shell

// Keeps reports whether the commands that still run are left running at Close.
func (s *Shell) Keeps() bool { return s.config.Sandbox.Keep != nil }
