// Package primitives declares the entries of the plugin API that reach files,
// commands, the network and the user's screen.
package primitives
