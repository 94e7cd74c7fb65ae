package primitives

import "smith.example/smith/internal/extension/api"

// System lists the entries for commands, HTTP, the environment and the policy.
func System() []api.Entry { return nil }
