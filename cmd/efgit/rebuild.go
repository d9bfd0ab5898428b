package main

import (
	"context"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/produce"
)

type rebuildCmd struct {
	Out        string `required:"" var:"-" placeholder:"NEW.db" help:"The new database, which must not exist."`
	DB         string `name:"db" var:"DB" xor:"source,seed-stream,seed-source" placeholder:"URL" help:"The old database."`
	StreamOnly bool   `help:"With --db: keep the logs, and no generation."`
	Stream     string `xor:"seed-stream" placeholder:"DIGEST" help:"The seed's stream, if there are several."`
	Source     string `xor:"seed-source" rare:"" placeholder:"PATH" help:"Insist that the seed is of this source, from its first block."`
	Indexer    string `rare:"" placeholder:"NAME" help:"Keep this indexer alone, or store a seed under this name."`
	keyFlag
	siteFlags
}

func (rebuildCmd) Help() string {
	return `With --db it keeps the canonical generation, any pending successor, and their streams, so that etherfold has
room for another. Otherwise it stores a published seed's logs, and the next "etherfold build" fetches only the rest.

Example:

	efgit rebuild --db game.db --out trimmed.db
	efgit rebuild --repo origin --out game.db`
}

func (cmd *rebuildCmd) Run(ctx context.Context, c *console) error {
	rebuild := cmd.fromSeed
	switch {
	case strings.TrimSpace(cmd.DB) != "":
		rebuild = cmd.fromDatabase
	case cmd.Repo == "" && cmd.URL == "" && cmd.Dir == "":
		return usagef("there is nothing to rebuild from: give --db, or --repo, --url or --dir for a published seed")
	}
	rebuilt, err := rebuild(ctx, c)
	if err != nil {
		return err
	}
	printRebuilt(c, rebuilt)
	return c.emit(struct {
		Outcome string `json:"outcome"`
		*produce.Rebuilt
	}{"rebuilt", rebuilt})
}

func (cmd *rebuildCmd) fromDatabase(ctx context.Context, c *console) (*produce.Rebuilt, error) {
	db, err := openDatabase(ctx, c, cmd.DB)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	options := produce.RebuildOptions{StreamOnly: cmd.StreamOnly, Indexer: cmd.Indexer, Progress: progressBar(c)}
	return db.Rebuild(ctx, cmd.Out, options)
}

func (cmd *rebuildCmd) fromSeed(ctx context.Context, c *console) (*produce.Rebuilt, error) {
	app, err := configFlags{}.loadApp(c, cmd.Source)
	if err != nil {
		return nil, err
	}
	keys, err := cmd.signingKeys(c)
	if err != nil {
		return nil, err
	}
	publication, err := cmd.location(c).Open(ctx)
	if err != nil {
		return nil, err
	}
	defer publication.Close()
	site, err := publication.Site("")
	if err != nil {
		return nil, err
	}
	return produce.RebuildFromSeed(ctx, cmd.Out, site, produce.SeedRebuildOptions{
		Stream:   cmd.Stream,
		Indexer:  cmd.Indexer,
		Source:   app.Source,
		Keys:     keys,
		Limits:   publication.Limits,
		Progress: progressBar(c),
	})
}

func printRebuilt(c *console, r *produce.Rebuilt) {
	c.printf("rebuilt %s (%s)", r.Path, bytesText(r.Bytes))
	for _, g := range r.Generations {
		c.printf("kept: generation %s, the %s one of indexer %q", g.Digest, g.Slot, g.Indexer)
	}
	for _, s := range r.Streams {
		c.printf("kept: stream %s, with %s of blocks %d to %d",
			s.Stream, countText(int(s.Events), "event", ""), s.Coverage.FromBlock, s.Coverage.ToBlock)
	}
	for _, g := range r.DroppedGenerations {
		c.printf("dropped: generation %s, of processor %s", g.Digest, format.Short(g.Processor))
	}
	for _, stream := range r.DroppedStreams {
		c.printf("dropped: stream %s", stream)
	}
	for _, s := range r.Streams {
		if s.Finality != nil {
			const next = "Run `etherfold build --indexer %s` on it with STREAM_FINALITY=%d and the same source, " +
				"or these logs are ignored."
			c.printf(next, shellquote.Join(s.Indexer), *s.Finality)
		}
	}
}
