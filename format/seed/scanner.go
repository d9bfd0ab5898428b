package seed

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

const (
	eventStream = "eventStream"
	bom         = "\ufeff"
	anyPart     = "a member or an event of the seed"
)

// A visitor takes a part of a seed: a member of its root, or an event. The text lasts until the next call.
// The list of events comes as an empty list, and then as its events, which have no key.
type visitor func(key string, isEvent bool, text json.RawMessage) error

// A scanner holds one part of a seed at a time.
type scanner struct {
	limits  format.Limits
	source  *bufio.Reader
	decoder *jsontext.Decoder
	fed     int64 // bytes given to the decoder
	err     error // the first, after which nothing is visited
}

// scan gives visit each part of a document.
func scan(r io.Reader, limits format.Limits, visit visitor) error {
	s := &scanner{limits: limits.OrDefault(), source: bufio.NewReaderSize(r, 64<<10)}
	start, err := s.source.Peek(len(bom))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(start) == bom {
		_, _ = s.source.Discard(len(bom)) // it is buffered
	}
	s.decoder = jsontext.NewDecoder(s, jsjson.Lenient...)
	if s.token().Kind() != '{' {
		return cmp.Or(s.err, unreadable("it is not an object"))
	}
	for key := s.token(); s.err == nil && key.Kind() != '}'; key = s.token() {
		if name := key.String(); name != eventStream || s.decoder.PeekKind() != '[' {
			s.value(visit, name, false)
			continue
		}
		s.token()
		s.err = cmp.Or(s.err, visit(eventStream, false, []byte("[]")))
		for s.err == nil && s.decoder.PeekKind() != ']' {
			s.value(visit, "", true)
		}
		s.token()
	}
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		s.check(errors.New("something follows the object"))
	}
	return s.err
}

// Read feeds the decoder, which would otherwise buffer one value of any size.
func (s *scanner) Read(p []byte) (int, error) {
	const delimiters = 2 // one on each side of a value
	room := s.limits.Line + delimiters - (s.fed - s.decoder.InputOffset())
	if s.err == nil && room <= 0 {
		s.err = format.LineTooLong(anyPart, s.limits)
	}
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.source.Read(p[:min(int64(len(p)), room)])
	s.fed += int64(n)
	if !errors.Is(err, io.EOF) {
		s.err = err // the source's failure is no fault of the JSON
	}
	return n, err
}

func (s *scanner) check(err error) {
	if s.err == nil && err != nil {
		s.err = unreadable("it is not JSON (%v)", err)
	}
}

func (s *scanner) token() jsontext.Token {
	token, err := s.decoder.ReadToken()
	s.check(err)
	return token
}

func (s *scanner) value(visit visitor, key string, isEvent bool) {
	text, err := s.decoder.ReadValue()
	s.check(err)
	if s.err == nil {
		text, s.err = format.CheckLine(text, anyPart, s.limits)
	}
	if s.err == nil {
		s.err = visit(key, isEvent, json.RawMessage(text))
	}
}
