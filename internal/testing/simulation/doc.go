// Package simulation holds the tests of the kernel's promises as a whole.
//
// TestSimulation runs the real host, agent, kernel and journal on a disk that
// fails and loses power. The user, the model, the plugins and the clock are
// simulated. Each of them, and each sync, waits until a seeded scheduler lets it
// take one step, so a seed stands for one interleaving with its faults.
//
//	go test ./internal/testing/simulation -run 'TestSimulation$' -seeds 100000 -timeout 0
//	go test ./internal/testing/simulation -run 'TestSimulation$' -seed 42 -seeds 1
package simulation
