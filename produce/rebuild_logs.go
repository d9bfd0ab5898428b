package produce

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/internal/tool/sqlconn"
)

// The registry stays empty, so that the next fold's own bundle becomes canonical. That fold also fills _meta.
var serverSchema = []string{
	`CREATE TABLE _meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)`,
	`CREATE TABLE _generations (indexer TEXT NOT NULL, stream TEXT NOT NULL, processor TEXT NOT NULL,
	createdAt INTEGER NOT NULL, bundle BLOB, PRIMARY KEY (indexer, stream, processor))`,
	`CREATE TABLE _generation_slots (indexer TEXT PRIMARY KEY, canonicalStream TEXT, canonicalProcessor TEXT,
	successorStream TEXT, successorProcessor TEXT, predecessorStream TEXT, predecessorProcessor TEXT, revision TEXT NOT NULL)`,
	`CREATE TABLE _stream_coverage (indexer TEXT NOT NULL, stream TEXT NOT NULL, source TEXT NOT NULL, config TEXT NOT NULL,
	startBlock INTEGER NOT NULL, latestBlock INTEGER NOT NULL, lastFromBlock INTEGER NOT NULL, lastToBlock INTEGER NOT NULL,
	PRIMARY KEY (indexer, stream))`,
	`CREATE TABLE _emissions (indexer TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL, removed INTEGER NOT NULL,
	alive INTEGER NOT NULL, blockNumber INTEGER NOT NULL, blockHash TEXT NOT NULL, logIndex INTEGER NOT NULL,
	transactionHash TEXT NOT NULL, transactionIndex INTEGER NOT NULL, blockTimestamp INTEGER, address TEXT NOT NULL,
	topic0 TEXT, topic1 TEXT, topic2 TEXT, topic3 TEXT, data TEXT NOT NULL, PRIMARY KEY (indexer, stream, seq))`,
	`CREATE INDEX _emissions_canonical ON _emissions (indexer, stream, blockNumber, logIndex) WHERE alive = 1`,
	`CREATE INDEX _emissions_by_address_topic ON _emissions (indexer, stream, address, topic0, blockNumber)`,
}

// storeSeed writes a seed's events as the stored stream that they came from. It checks them as a tab would.
func (o SeedRebuildOptions) storeSeed(
	ctx context.Context, w *sqlconn.Writer, head *seed.Head, origin seed.Origin, document io.Reader,
) error {
	for _, statement := range serverSchema {
		w.Exec(ctx, statement)
	}
	listStreams(ctx, w, RebuiltStream{Indexer: origin.Indexer, Stream: origin.Stream})
	// The next fetch starts a finality below latestBlock. The blocks claimed are exactly those that the seed covers.
	w.Exec(ctx, `INSERT INTO _stream_coverage VALUES (?, ?, ?, ?, ?5, ?6, ?5, ?7)`, origin.Indexer, origin.Stream,
		string(origin.Source), origin.Config.Hash(), origin.FromBlock, origin.Tip, origin.ToBlock)

	coherence := seed.NewCoherence(origin.FromBlock, origin.ToBlock)
	defer coherence.Close()
	meter := meter{progress: o.Progress, step: "storing the logs", to: head.Events}
	defer meter.finish()
	const columns = 17
	inserter := w.Inserter("_emissions", columns)
	text, integer := sqlconn.TextValue, sqlconn.IntegerValue
	indexer, stream, seq := text(origin.Indexer), text(origin.Stream), int64(0)
	removed, alive := integer(0), integer(1)
	err := head.Each(document, o.Limits, func(event json.RawMessage, _ float64) error {
		seq++
		meter.at(seq)
		e, lacking := parseLog(event)
		if lacking != "" {
			return format.Refuse(UnusableSeed, "event %d has no %s that a fold could use", seq, lacking)
		}
		var topics [maxTopics]sqlconn.Value
		for i, topic := range e.Topics {
			topics[i] = text(topic)
		}
		insertErr := inserter.Add(indexer, stream, integer(seq), removed, alive,
			integer(e.BlockNumber), text(e.BlockHash), integer(e.LogIndex),
			text(e.TransactionHash), integer(e.TransactionIndex), integer(*e.BlockTimestamp), text(e.Address),
			topics[0], topics[1], topics[2], topics[3], text(e.Data))
		return cmp.Or(ctx.Err(), coherence.Add(&e), insertErr)
	})
	if err != nil {
		return err
	}
	inserter.Flush()
	w.Exec(ctx, "COMMIT")
	return coherence.Finish()
}

const maxTopics = 4

// parseLog reads an event, or names a member that is missing or of the wrong type.
// A fold needs more members than a tab does, so a seed that a tab takes may fail here.
func parseLog(event json.RawMessage) (e seed.Event, lacking string) {
	members, _ := jsjson.ParseValid(event).(*jsjson.Object)
	need := func(member string, present bool) {
		if !present && lacking == "" {
			lacking = member
		}
	}
	textOf := func(member string, v any) string {
		text, ok := v.(string)
		need(member, ok && utf8.ValidString(text))
		return text
	}
	text := func(member string) string { return textOf(member, members.Get(member)) }
	number := func(member string) int64 {
		n, ok := jsjson.Integer(members.Get(member))
		need(member, ok && n >= 0)
		return n
	}
	removed := members.Get("removed")
	e = seed.Event{
		BlockNumber:      number("blockNumber"),
		BlockHash:        text("blockHash"),
		LogIndex:         number("logIndex"),
		TransactionHash:  text("transactionHash"),
		TransactionIndex: number("transactionIndex"),
		Address:          text("address"),
		Data:             text("data"),
		BlockTimestamp:   new(number("blockTimestamp")),
		Removed:          !slices.Contains([]any{nil, false, 0.0, ""}, removed),
	}
	topics, isList := members.Get("topics").([]any)
	need("topics", isList && len(topics) <= maxTopics)
	for _, topic := range topics {
		e.Topics = append(e.Topics, textOf("topics", topic))
	}
	return e, lacking
}
