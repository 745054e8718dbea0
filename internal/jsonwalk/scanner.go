package jsonwalk

// Scanner follows the strings and brackets of JSON that may be invalid, or come in parts.
type Scanner struct {
	// Depth counts the brackets that are open.
	Depth    int
	InString bool
	escaped  bool
}

// Step takes the next byte.
func (s *Scanner) Step(c byte) {
	switch {
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.InString = !s.InString
	case s.InString:
		s.escaped = c == '\\'
	case c == '{' || c == '[':
		s.Depth++
	case c == '}' || c == ']':
		s.Depth--
	}
}
