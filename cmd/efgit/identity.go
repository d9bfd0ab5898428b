package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/produce"
)

type identityCmd struct {
	Source    string `xor:"input" placeholder:"PATH" help:"The app's source file or deployments folder."`
	DB        string `name:"db" var:"DB" xor:"input" placeholder:"URL" help:"Instead, list this database's generations."`
	Processor string `short:"p" placeholder:"BUNDLE" help:"The app's bundle, or its sha256: identity."`
	configFlags
}

func (identityCmd) Help() string {
	return `It prints the hashes and digests that an app computes for itself.
With --json it adds the texts that were hashed, in which two digests that should be equal show their difference.

Example:

	efgit identity --source source.json --finality 12 -p processor.js
	efgit identity --db game.db`
}

type identityReport struct {
	*streamReport
	Processor        string               `json:"processor,omitempty"`
	GenerationDigest string               `json:"generationDigest,omitempty"`
	Generations      []produce.Generation `json:"generations,omitzero"`
}

type streamReport struct {
	*identity.Source
	ResolvedConfigJSON string           `json:"resolvedConfigJSON"`
	ConfigHash         string           `json:"configHash"`
	StreamPreimage     string           `json:"streamPreimage"`
	StreamDigest       string           `json:"streamDigest"`
	Warnings           []format.Warning `json:"warnings,omitempty"`
}

func (cmd *identityCmd) Run(ctx context.Context, c *console) error {
	if cmd.Source == "" && cmd.DB == "" && cmd.Processor == "" {
		return usagef("give --source, -p or --db")
	}
	app, err := cmd.loadApp(c, cmd.Source)
	if err != nil {
		return err
	}
	r := identityReport{Processor: cmd.Processor}
	if _, isIdentity := format.HashDigits(cmd.Processor); !isIdentity && cmd.Processor != "" {
		code, err := readBundle(cmd.Processor)
		if err != nil {
			return err
		}
		r.Processor = identity.Processor(code)
	}
	if app.Source != nil {
		r.streamReport = &streamReport{
			Source:             app.Source,
			ResolvedConfigJSON: app.Config.String(),
			ConfigHash:         app.Config.Hash(),
			StreamPreimage:     identity.StreamPreimage(app.Source.Hashes, app.Config),
			StreamDigest:       app.Stream(),
			Warnings:           app.Source.Warnings,
		}
		if r.Processor != "" {
			r.GenerationDigest = identity.Generation(r.StreamDigest, r.Processor)
		}
	} else if cmd.DB != "" {
		r.Generations, err = generationsIn(ctx, c, cmd.DB)
		if err != nil {
			return err
		}
	}
	r.print(c)
	return c.emit(r)
}

func generationsIn(ctx context.Context, c *console, url string) ([]produce.Generation, error) {
	db, err := openDatabase(ctx, c, url)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	generations, err := db.Generations(ctx)
	return append([]produce.Generation{}, generations...), err
}

func (r identityReport) print(c *console) {
	var facts [][]string
	if r.streamReport != nil {
		facts = [][]string{
			{"stream", r.StreamDigest},
			{"config", r.ResolvedConfigJSON},
			{"config hash", r.ConfigHash},
			{"from block", fmt.Sprint(r.FromBlock)},
		}
	}
	if r.Processor != "" {
		facts = append(facts, []string{"processor", r.Processor})
	}
	if r.GenerationDigest != "" {
		facts = append(facts, []string{"generation", r.GenerationDigest})
	}
	c.table(nil, facts)
	if r.streamReport != nil {
		section(c, []string{"CONTRACT", "EVENT", "BLOCKS"}, r.Events, eventRow)
		section(c, []string{"START", "HASH", "STREAM HASH", "LEGACY HASH"}, r.Hashes, sourceHashRow)
	}
	if len(r.Generations) > 0 {
		c.table([]string{"INDEXER", "SLOT", "GENERATION", "STREAM", "PROCESSOR"}, rowsOf(r.Generations, slotRow))
	} else if r.Generations != nil {
		c.printf("the database has no generation")
	}
}

func eventRow(e identity.Event) []string {
	blocks := fmt.Sprint("from ", e.FirstBlock)
	if e.LastBlock != nil {
		blocks = fmt.Sprint(e.FirstBlock, " to ", *e.LastBlock)
	}
	return []string{cmp.Or(e.Address, "any"), e.Signature, blocks}
}

func sourceHashRow(h identity.SourceHash) []string {
	return []string{fmt.Sprint(h.StartBlock), h.Hash, h.StreamHash, h.LegacyHash}
}

func slotRow(g produce.Generation) []string {
	return []string{g.Indexer, cmp.Or(string(g.Slot), "-"), g.Digest, g.Stream, g.Processor}
}
