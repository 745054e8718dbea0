// Package fuzz holds the evidence for the translator's guarantee, and that work is never
// lost. It has nothing to import, only tests, which use the translator's public API and that of the thread core:
//
//   - a simulated CLI that knows the truth (cli_test.go), and properties of its runs
//   - properties of senseless sequences of calls (alphabet_test.go)
//   - an exhaustive search of such sequences, up to a fixed point
//   - the thread core against a CLI that runs in time (process_test.go), judged by what the model heard
//   - native fuzz targets
//
// docs/proof.md says what each of them shows.
package fuzz
