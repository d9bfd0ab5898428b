package main

import (
	"context"
	"io"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/export"
	"github.com/efgit/efgit/internal/job/published"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/piped"
	"github.com/efgit/efgit/verify"
)

// These serve the commands whose jobs have not left this package yet.

func writtenBody(write func(context.Context, io.Writer) error) verify.Body {
	return verify.Body{Open: piped.Opener(write)}
}

func fillOrUndo(dir string, fill func() error) error { return export.FillOrUndo(dir, fill) }

func createFile(name string, content io.Reader) error {
	_, err := export.CreateFile(name, content)
	return err
}

func generationsOf(ix *index.Index, start string) []string {
	return (&published.Catalog{Index: ix, Ledger: ledger.New()}).Generations(start)
}

func pickGeneration(ix *index.Index, start string) (string, index.Snapshot, error) {
	return (&published.Catalog{Index: ix, Ledger: ledger.New()}).Pick(start)
}

type source struct {
	*published.Publication
	name   string
	branch *gitlayout.Branch
	tip    *gitlayout.Tip
}

func (f *siteFlags) open(ctx context.Context, c *console) (*source, error) {
	p, err := f.location(c).Open(ctx)
	if err != nil {
		return nil, err
	}
	return &source{p, p.Name, p.Branch, p.Tip}, nil
}

func (s *source) close() { s.Close() }

func (s *source) site(preview string) (verify.Site, error) { return s.Site(preview) }

func (f configFlags) app(source string) (verify.App, error) {
	return f.loadApp(newConsole(io.Discard, io.Discard, false), source)
}
