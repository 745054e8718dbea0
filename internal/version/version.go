// Package version compares versions of the CLI.
package version

import (
	"slices"
	"strconv"
	"strings"
)

// Number is a version such as 2.1.358.
type Number [3]int

// Parse returns the zero version, which neither predates nor reaches any, for a
// text that it cannot read.
func Parse(text string) Number {
	var v Number
	for i := range v {
		rest := strings.TrimLeft(text, "0123456789")
		n, err := strconv.Atoi(text[:len(text)-len(rest)])
		if err != nil {
			return Number{}
		}
		v[i], text = n, strings.TrimPrefix(rest, ".")
	}
	return v
}

// Predates reports that a version is known, and is older than a change.
func (v Number) Predates(change Number) bool { return v != Number{} && !v.Reaches(change) }

// Reaches reports that a version has a change.
func (v Number) Reaches(change Number) bool { return slices.Compare(v[:], change[:]) >= 0 }
