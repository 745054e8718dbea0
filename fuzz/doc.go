// Package fuzz holds the evidence for the translator's guarantee. It has only
// tests, and they use only the public API:
//
//   - a simulated CLI that knows the truth (cli_test.go), and properties of its runs
//   - properties of senseless sequences of calls (alphabet_test.go)
//   - an exhaustive search of such sequences, up to a fixed point
//   - native fuzz targets
//
// docs/proof.md says what each of them shows.
package fuzz
