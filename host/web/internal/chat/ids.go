package chat

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The CLI wants a uuid for an input, and the SDK gives a message 16 characters. Those fit in
// one, around a mark in its version and variant, so the history can give the client's own id back.

const packedMark = "\x8a\x15\x8d\xc0"

var (
	uuid  = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	sdkID = regexp.MustCompile(`^[\w-]{16}$`)
)

// inputID gives the same uuid for the same message. For an id of another form that is a hash, which the history then has.
func inputID(message string) string {
	if uuid.MatchString(message) {
		return message
	}
	digest := sha256.Sum256([]byte(message))
	id := digest[:16]
	id[6], id[8] = 0x80, 0x80
	if sdkID.MatchString(message) {
		packed, _ := base64.RawURLEncoding.DecodeString(message) // it has just been matched
		id = slices.Insert(packed, 6, []byte(packedMark)...)
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func messageID(input string) string {
	id, _ := hex.DecodeString(strings.ReplaceAll(input, "-", "")) // an error is for what is no uuid
	if !uuid.MatchString(input) || string(id[6:10]) != packedMark {
		return input
	}
	return base64.RawURLEncoding.EncodeToString(slices.Delete(id, 6, 10))
}
