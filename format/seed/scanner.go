package seed

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"

	"github.com/efgit/efgit/format"
)

// A scanner walks a seed's top level, and holds one member or one event at a time.
type scanner struct {
	limits  format.Limits
	source  *bufio.Reader
	decoder *jsontext.Decoder // which is several times faster than encoding/json's
	failure error             // of the source, which is no fault of the JSON
	fed     int64             // bytes given to the decoder
}

func newScanner(r io.Reader, limits format.Limits) *scanner {
	s := &scanner{
		limits: limits.OrDefault(),
		source: bufio.NewReaderSize(unicode.UTF8BOM.NewDecoder().Reader(r), 64<<10),
	}
	// JavaScript allows a name twice, and half a surrogate pair.
	s.decoder = jsontext.NewDecoder(s, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return s
}

// Read feeds the decoder, which would otherwise buffer one value of any size.
func (s *scanner) Read(p []byte) (int, error) {
	const delimiters = 2 // one on each side of a value
	room := s.limits.Line + delimiters - (s.fed - s.decoder.InputOffset())
	if room <= 0 {
		s.failure = format.Refuse(format.TooLarge,
			"a member or an event of the seed is longer than the limit of %d bytes", s.limits.Line).
			Suggest("If that is expected, raise --max-line-size.")
		return 0, s.failure
	}
	n, err := s.source.Read(p[:min(int64(len(p)), room)])
	s.fed += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

func (s *scanner) explain(err error) error {
	if s.failure != nil || err == nil {
		return s.failure
	}
	return unreadable("it is not JSON (%v)", err)
}

// document calls member for each key of the root object; it must read that key's value.
func (s *scanner) document(member func(key string) error) error {
	opening, err := s.decoder.ReadToken()
	if err != nil {
		return s.explain(err)
	}
	if opening.Kind() != '{' {
		return unreadable("it is not an object")
	}
	for {
		key, err := s.decoder.ReadToken()
		if err != nil {
			return s.explain(err)
		}
		if key.Kind() == '}' {
			break
		}
		if err := member(key.String()); err != nil {
			return err
		}
	}
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return s.explain(errors.New("something follows the object"))
	}
	return s.failure
}

// opensList reports whether the value after the key that was just read is a list.
func (s *scanner) opensList() bool { return s.decoder.PeekKind() == '[' }

func (s *scanner) list(item func(json.RawMessage) error) error {
	if _, err := s.decoder.ReadToken(); err != nil {
		return s.explain(err)
	}
	for s.decoder.PeekKind() != ']' {
		raw, err := s.value()
		if err != nil {
			return err
		}
		if err := item(raw); err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return s.explain(err)
}

// value returns the next value, which lasts until the following one.
func (s *scanner) value() (json.RawMessage, error) {
	raw, err := s.decoder.ReadValue()
	if err != nil {
		return nil, s.explain(err)
	}
	return json.RawMessage(raw), format.CheckJSON(raw, "a member or an event of the seed", s.limits)
}
