package gitwire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/efgit/efgit/internal/tool/failure"
)

// go-git frames the packets. The messages are written here, because it lacks version 2 of the
// protocol, which lists one ref where version 0 lists all, and which serves any object by its id.
const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"

	flush       = "0000"
	delimiter   = "0001"
	emptyPacket = "0004"
	packStart   = "PACK"

	// maxWords is how much of a host's own text is kept.
	maxWords = 16 << 10
)

// A transport makes exchanges with a repository's two services.
type transport interface {
	fmt.Stringer
	run(ctx context.Context, x exchange) error
}

// An exchange is one request to a service, made in the light of its advertisement.
type exchange struct {
	service string
	request func(*advertisement) (requestBody, error) // nil if the advertisement is answer enough
	reply   func(*packets) error
}

// A requestBody writes a request, which may be too large for memory.
type requestBody func(io.Writer) error

// A message is a request under construction.
type message struct{ bytes.Buffer }

func (m *message) packetf(text string, args ...any) {
	_ = pktline.NewEncoder(m).Encodef(text, args...) // it writes to memory, and no packet is near 64 kB
}

func (m *message) linef(line string, args ...any) { m.packetf(line+"\n", args...) }

func (m *message) send(out io.Writer) error {
	_, err := m.WriteTo(out)
	return err
}

// A hostError is a server's fatal message.
type hostError string

func (e hostError) Error() string { return string(e) }

// packets reads a server's answer.
type packets struct {
	from    fmt.Stringer
	in      *bufio.Reader
	scanner *pktline.Scanner
	shallow []plumbing.Hash // commits that came without their parents
}

func newPackets(from fmt.Stringer, answer io.Reader) *packets {
	in := bufio.NewReader(answer)
	return &packets{from: from, in: in, scanner: pktline.NewScanner(in)}
}

// next returns a packet, valid until the next call: nil for a flush, empty for a delimiter.
func (p *packets) next() ([]byte, error) {
	peeked, err := p.in.Peek(len(flush))
	if err != nil {
		return nil, p.broken(err)
	}
	head := string(peeked)
	if head == delimiter || head == emptyPacket { // the scanner knows neither
		_, err := p.in.Discard(len(head))
		return []byte{}, err
	}
	if p.scanner.Scan() {
		if head == flush {
			return nil, nil
		}
		return p.scanner.Bytes(), nil
	}
	err = p.scanner.Err()
	if line, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return nil, hostError(oneLine(line.Text))
	}
	if errors.Is(err, pktline.ErrInvalidPktLen) {
		return nil, failure.New(reasonProtocol, "%s does not speak git's protocol: it sent %q", p.from, head).
			Suggest("Check that git ls-remote works for it. Over SSH, a login script must print nothing.")
	}
	return nil, p.broken(err)
}

func (p *packets) broken(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the connection ended early")
	}
	return unreachable(p.from, err)
}

// lines passes on each line up to a flush.
func (p *packets) lines(each func(string)) error {
	for {
		packet, err := p.next()
		if packet == nil {
			return err
		}
		each(strings.TrimSuffix(string(packet), "\n"))
	}
}

// bands copies the data of a side-band answer, and returns what the host said beside it.
// Lines that answer "deepen" and "have" come first. A server with no side band then sends its pack unframed.
func (p *packets) bands(data io.Writer) (string, error) {
	var words boundedText
	started := false
	for {
		if head, _ := p.in.Peek(len(packStart)); string(head) == packStart { // next reports a failed read
			if _, err := io.Copy(data, p.in); err != nil {
				return "", p.broken(err)
			}
			return "", nil
		}
		packet, err := p.next()
		if err != nil || packet == nil && started {
			return oneLine(string(words)), err
		}
		if id, ok := bytes.CutPrefix(packet, []byte("shallow ")); ok {
			p.shallow = append(p.shallow, plumbing.NewHash(string(bytes.TrimSpace(id))))
		}
		if len(packet) == 0 || packet[0] > byte(sideband.ErrorMessage) {
			continue
		}
		started = true
		switch sideband.Channel(packet[0]) {
		case sideband.PackData:
			_, err = data.Write(packet[1:])
		case sideband.ProgressMessage:
			_, err = words.Write(packet[1:])
		case sideband.ErrorMessage:
			err = hostError(oneLine(string(words) + " " + string(packet[1:])))
		}
		if err != nil {
			return "", err
		}
	}
}

// An advertisement is a server's first message.
type advertisement struct {
	v2           bool
	capabilities []string                 // in version 2, the features of "fetch" too
	refs         map[string]plumbing.Hash // version 0 only
}

func (a *advertisement) offers(capability string) bool {
	return slices.Contains(a.capabilities, capability)
}

// accept returns those of the capabilities that the server offers, each after a space.
func (a *advertisement) accept(capabilities ...string) (accepted string) {
	for _, name := range capabilities {
		if a.offers(name) {
			accepted += " " + name
		}
	}
	return accepted
}

func (p *packets) advertisement(service string) (*advertisement, error) {
	a := &advertisement{refs: map[string]plumbing.Hash{}}
	preamble := false
	read := func(line string) {
		switch {
		case strings.HasPrefix(line, "# service="):
			preamble = true
		case line == "version 2":
			a.v2 = true
		case a.v2:
			a.capabilities = append(a.capabilities, strings.Fields(strings.TrimPrefix(line, "fetch="))...)
		default:
			ref, capabilities, _ := strings.Cut(line, "\x00")
			a.capabilities = append(a.capabilities, strings.Fields(capabilities)...)
			a.addRef(ref)
		}
	}
	err := p.lines(read)
	if err == nil && preamble && len(a.capabilities) == 0 {
		err = p.lines(read)
	}
	if words, ok := errors.AsType[hostError](err); ok {
		return nil, denied(p.from, service, string(words))
	}
	if a.offers("object-format=sha256") {
		return nil, usesSHA256(p.from)
	}
	return a, err
}

func (a *advertisement) addRef(line string) {
	if fields := strings.Fields(line); len(fields) >= 2 && plumbing.IsHash(fields[0]) {
		a.refs[fields[1]] = plumbing.NewHash(fields[0])
	}
}
