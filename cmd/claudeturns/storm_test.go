package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func refusalAt(at time.Time) string {
	return at.Format(time.RFC3339) + ` {"type":"system","subtype":"api_retry","error_status":429}` + "\n"
}

func logWith(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func expectWait(t *testing.T, status int, after time.Duration, files ...string) {
	t.Helper()
	const jitter = 15 * time.Second
	began := time.Now()
	got, _, stderr := execute("", append([]string{"storm", "--wait"}, files...)...)
	if took := time.Since(began); got != status || took < after || took > after+jitter || !strings.Contains(stderr, "Waiting for") {
		t.Errorf("status %d after %v, want %d after %v:\n%s", got, took, status, after, stderr)
	}
}

func TestStormWaits(t *testing.T) {
	for lasts, want := range map[time.Duration]struct {
		status int
		after  time.Duration
	}{0: {0, time.Minute}, 3*time.Minute + 20*time.Second: {0, 5 * time.Minute}, time.Hour: {3, 15 * time.Minute}} {
		log, err := os.Create(filepath.Join(t.TempDir(), "log"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = log.Close() })
		synctest.Test(t, func(t *testing.T) {
			refuse := func() { _, _ = log.WriteString(refusalAt(time.Now())) }
			refuse()
			for at := 20 * time.Second; at <= lasts; at += time.Minute {
				defer time.AfterFunc(at, refuse).Stop()
			}
			expectWait(t, want.status, want.after, log.Name())
		})
	}
}

func TestStormPassesOverLogsThatHoldNothingYet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		empty, busy, rotated := logWith(t, ""), logWith(t, refusalAt(time.Now())), logWith(t, refusalAt(time.Now()))
		if status, _, stderr := execute("", "storm", empty, busy); status != exitNotWell || !strings.Contains(stderr, "Passing over "+empty) {
			t.Errorf("status %d:\n%s", status, stderr)
		}
		time.AfterFunc(time.Second, func() { _ = os.Remove(rotated) })
		expectWait(t, 0, time.Minute, empty, logWith(t, "Starting…\n"), busy, rotated)
	})
}

func TestStormSeesPastAClockThatIsAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Now()
		ahead := logWith(t, refusalAt(now.Add(time.Hour)))
		if err := os.Chtimes(ahead, now, now); err != nil {
			t.Fatal(err)
		}
		if _, stdout, _ := execute("", "storm", ahead, logWith(t, refusalAt(now))); !strings.Contains(stdout, "a storm") {
			t.Errorf("it says: %s", stdout)
		}
		expectWait(t, 0, time.Minute, ahead)
	})
}
