package primitives

import "smith.example/smith/internal/extension/api"

// Files lists the entries for files, search, diff and fuzzy matching.
func Files() []api.Entry { return nil }
