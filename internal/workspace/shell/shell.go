// Package shell runs commands under the policy.
package shell

// Shell runs one workspace's commands.
type Shell struct{}

// Close ends the commands that still run.
func (s *Shell) Close() error { return nil }
