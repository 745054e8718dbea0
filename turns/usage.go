package turns

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Usage counts tokens.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
}

// Total returns the sum of all four counts.
func (u Usage) Total() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Plus returns the tokens of both.
func (u Usage) Plus(v Usage) Usage {
	return Usage{Input: u.Input + v.Input, Output: u.Output + v.Output, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite}
}

// Money is an amount in billionths of a US dollar, so that sums are exact. In
// JSON it is a number of dollars.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e9

const moneyDigits = 9

// String returns the amount in dollars with no needless digits, as in "0.0012".
func (m Money) String() string {
	digits, negative := strings.CutPrefix(strconv.FormatInt(int64(m), 10), "-")
	digits = strings.Repeat("0", max(0, moneyDigits+1-len(digits))) + digits
	point := len(digits) - moneyDigits
	text := digits[:point]
	if fraction := strings.TrimRight(digits[point:], "0"); fraction != "" {
		text += "." + fraction
	}
	if negative {
		return "-" + text
	}
	return text
}

// MarshalJSON writes the amount as a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON reads a number of dollars, to the nearest billionth.
func (m *Money) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	// What MarshalJSON wrote comes back exactly, whatever its size.
	if whole, fraction, _ := strings.Cut(text, "."); whole != "" && len(fraction) <= moneyDigits {
		n, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", moneyDigits-len(fraction)), 10, 64)
		if err == nil {
			*m = Money(n)
			return nil
		}
	}
	dollars, err := strconv.ParseFloat(text, 64)
	scaled := math.Round(dollars * float64(Dollar))
	if fits := math.Abs(scaled) < math.MaxInt64; err != nil || !fits {
		return fmt.Errorf("%.40q is not an amount of dollars", text)
	}
	*m = Money(scaled)
	return nil
}

// LimitStatus says whether a limit lets requests through.
type LimitStatus string

// The statuses of a limit.
const (
	LimitAllowed  LimitStatus = "allowed"         // it does
	LimitWarning  LimitStatus = "allowed_warning" // it does, and is nearly used up
	LimitRejected LimitStatus = "rejected"        // it does not, though overage may pay
)

// Window is one period of a usage limit.
type Window struct {
	Status   LimitStatus `json:"status,omitempty"`
	ResetsAt time.Time   `json:"resets_at,omitzero"`
	// Utilization is the share that is used, where 1 is all; zero if unknown.
	Utilization float64 `json:"utilization,omitempty"`
}

// Overage is paid use beyond a limit. Its status is "rejected" on a healthy
// account that has not enabled it.
type Overage struct {
	Status   LimitStatus `json:"status,omitempty"`
	InUse    bool        `json:"in_use,omitempty"`
	ResetsAt time.Time   `json:"resets_at,omitzero"`
	// Reason says why it is not available.
	Reason string `json:"reason,omitempty"`
}
