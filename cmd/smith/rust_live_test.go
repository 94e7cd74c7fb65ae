//go:build live

package main

import (
	"os"
	"testing"
)

// TestRust runs testdata/rust. It needs cargo, the target wasm32-unknown-unknown, and the crate wit-bindgen.
func TestRust(t *testing.T) {
	home, _ := os.UserHomeDir()
	vars := []string{"CARGO_HOME=" + home + "/.cargo", "RUSTUP_HOME=" + home + "/.rustup"}
	for _, name := range []string{"CARGO_HOME", "RUSTUP_HOME", "CARGO_BUILD_BUILD_DIR", "CARGO_NET_OFFLINE"} {
		if value, set := os.LookupEnv(name); set {
			vars = append(vars, name+"="+value)
		}
	}
	runScripts(t, "testdata/rust", vars...)
}
