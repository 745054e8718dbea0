// Package dialect reads and writes Claude Code's stream-json wire format.
//
// An adapter needs the encoders ([EncodePrompt], [EncodeInterrupt],
// [EncodeAnswer]), [Flags] and the [LineReader]. [Decode] and [DecodeSent] are
// what the translator uses: they reduce a line to one small message, with tools
// and errors already classified. Decoding is pure and keeps no state.
//
// A cycle is one run of the CLI's loop, from an init line to a result. Package [turns] defines the
// other words, such as input, wake and abort.
//
// On the wire every field is optional, may be null or of the wrong type, and
// every code is an open set. A field of the wrong type counts as absent.
package dialect
