package main

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// This file keeps the server's secrets out of the CLI's environment, which every tool inherits.

// secretVariables are left out whatever they hold.
var secretVariables = []string{"TOKEN", "PGPASSWORD", "PGSSLPASSWORD", "PGPASSFILE"}

// environmentWithout returns the server's environment, less secretVariables and any variable that
// gives away one of these secrets or a password of those variables.
func environmentWithout(secrets []string) []string {
	secrets = slices.Concat(secrets, []string{os.Getenv("PGPASSWORD"), os.Getenv("PGSSLPASSWORD")})
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return slices.Contains(secretVariables, name) ||
			slices.ContainsFunc(secrets, func(secret string) bool { return givesAway(value, secret) })
	})
}

var (
	passwordKey     = regexp.MustCompile(`(?i)password\s*=\s*['"]?`)
	passwordEnd     = regexp.MustCompile(`^(['"&;\s]|$)`)
	backslashEscape = regexp.MustCompile(`\\(.)`)
)

// givesAway reports that a value is the secret, a header with it, or a URL or DSN with it as the password. A value
// that only contains it, such as a longer key, is another thing.
func givesAway(value, secret string) bool {
	if secret == "" {
		return false
	}
	asURL, _ := url.PathUnescape(value) // it is empty for a value with a bad escape
	asQuery, _ := url.QueryUnescape(value)
	asDSN := backslashEscape.ReplaceAllString(value, "$1")
	return value == secret || value == "Bearer "+secret ||
		slices.ContainsFunc([]string{value, asURL, asQuery, asDSN}, func(text string) bool { return hasPassword(text, secret) })
}

// hasPassword finds user:PASSWORD@host and password=PASSWORD.
func hasPassword(text, password string) bool {
	if strings.Contains(text, ":"+password+"@") {
		return true
	}
	for _, key := range passwordKey.FindAllStringIndex(text, -1) {
		if rest, found := strings.CutPrefix(text[key[1]:], password); found && passwordEnd.MatchString(rest) {
			return true
		}
	}
	return false
}
