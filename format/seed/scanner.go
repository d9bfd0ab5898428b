package seed

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/jsonlimit"
)

// A scanner walks a seed's top level, and holds one member or one event at a time.
type scanner struct {
	limits  format.Limits
	source  *bufio.Reader
	decoder *json.Decoder
	failure error // of the source, which is no fault of the JSON
	fed     int64 // bytes given to the decoder
	raw     json.RawMessage
}

func newScanner(r io.Reader, limits format.Limits) *scanner {
	s := &scanner{
		limits: limits.OrDefault(),
		source: bufio.NewReaderSize(unicode.UTF8BOM.NewDecoder().Reader(r), 64<<10),
	}
	s.decoder = json.NewDecoder(s)
	return s
}

// Read feeds the decoder, which would otherwise buffer one value of any size.
func (s *scanner) Read(p []byte) (int, error) {
	room := s.limits.Line + 1 - (s.fed - s.decoder.InputOffset())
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
	opening, err := s.decoder.Token()
	if err != nil {
		return s.explain(err)
	}
	if opening != json.Delim('{') {
		return unreadable("it is not an object")
	}
	for s.decoder.More() {
		key, err := s.decoder.Token()
		if err != nil {
			return s.explain(err)
		}
		name, _ := key.(string)
		if err := member(name); err != nil {
			return err
		}
	}
	if _, err := s.decoder.Token(); err != nil {
		return s.explain(err)
	}
	if _, err := s.decoder.Token(); !errors.Is(err, io.EOF) {
		return s.explain(errors.New("something follows the object"))
	}
	return s.failure
}

// opensList reports whether the value after the key that was just read is a list.
func (s *scanner) opensList() bool {
	buffered, ahead := s.decoder.Buffered(), []byte{0}
	for {
		if _, err := buffered.Read(ahead); err != nil {
			break
		}
		if c := ahead[0]; c > ' ' && c != ':' {
			return c == '['
		}
	}
	for n := 1; ; n++ {
		next, err := s.source.Peek(n)
		if err != nil {
			return false
		}
		if c := next[n-1]; c > ' ' && c != ':' {
			return c == '['
		}
	}
}

func (s *scanner) list(item func(json.RawMessage) error) error {
	if _, err := s.decoder.Token(); err != nil {
		return s.explain(err)
	}
	for s.decoder.More() {
		raw, err := s.value()
		if err != nil {
			return err
		}
		if err := item(raw); err != nil {
			return err
		}
	}
	_, err := s.decoder.Token()
	return s.explain(err)
}

// value returns the next value, which lasts until the following one.
func (s *scanner) value() (json.RawMessage, error) {
	if err := s.decoder.Decode(&s.raw); err != nil {
		return nil, s.explain(err)
	}
	return s.raw, jsonlimit.Check(s.raw, "a member or an event of the seed", s.limits)
}
