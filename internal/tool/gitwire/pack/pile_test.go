package pack

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

const shared = "the bytes that both have"

func blob(t *testing.T, content string, base *Object) Object {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewBufferString(content)), nil }
	o, err := NewObject(plumbing.BlobObject, int64(len(content)), open)
	if err != nil {
		t.Fatal(err)
	}
	if base != nil {
		o.Delta = &Delta{Base: base.ID, BaseSize: base.Size, Length: int64(len(shared))}
	}
	return o
}

func scan(t *testing.T, objects ...Object) (*Pile, error) {
	var file bytes.Buffer
	if err := Write(&file, objects, true); err != nil {
		t.Fatal(err)
	}
	p := NewPile(bytes.NewReader(file.Bytes()))
	return p, p.Scan(0, int64(file.Len()))
}

func TestADeltaMayComeBeforeItsBase(t *testing.T) {
	first := blob(t, shared, nil)
	second := blob(t, shared+" and more", &first)
	third := blob(t, shared+" and the rest", &second)
	p, err := scan(t, third, second, first)
	if err != nil {
		t.Fatal(err)
	}
	content, err := p.Open(third.ID)
	if err != nil {
		t.Fatal(err)
	}
	if data, err := content.Bytes(); string(data) != shared+" and the rest" {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := scan(t, third, first); !errors.Is(err, errCorrupt) {
		t.Errorf("a pack that lacks a base gave %v", err)
	}
}

func TestADeltaOnItselfIsCorrupt(t *testing.T) {
	base := blob(t, shared, nil)
	p, _ := scan(t, blob(t, shared, &base)) // it lacks the base, until a damaged index names the delta's own place
	p.offsets[base.ID] = int64(len(packMagic) + 4)
	if _, err := p.Open(base.ID); !errors.Is(err, errCorrupt) {
		t.Errorf("got %v", err)
	}
}
