package limits

// ConfigFileBytes is the largest configuration file that smith reads. People
// write these by hand, so a larger one is the wrong file.
const ConfigFileBytes = 8 << 20

// TrustedEntries is the most files and folders that a project's .smith/ and
// .pi/, or an .agents/skills/, can hold and still be trusted by a saved
// decision, which hashes them all at every launch.
const TrustedEntries = 5000

// TrustedBytes is the most content that those folders can hold and still be trusted by a saved decision.
const TrustedBytes = 64 << 20

// Warnings is how many warnings a run keeps, so that a repeating problem cannot fill memory or the screen.
const Warnings = 100
