package primitives

import "smith.example/smith/internal/extension/api"

// UI lists the entries for dialogs and displays.
func UI() []api.Entry { return nil }

// UIQueries lists the plugin queries that frontends make to draw and drive what
// plugins show. Each takes the query's params as its one parameter.
func UIQueries() []api.Entry { return nil }
