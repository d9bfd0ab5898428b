package seed

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// An Origin is the stored stream that a seed is made from.
type Origin struct {
	Indexer            string
	Stream             string
	Config             identity.Config
	Source             []byte // the JSON of the source hashes, as stored
	FromBlock, ToBlock int64
	Tip                int64
	At                 time.Time // of the snapshot's takenAt block, and never the wall clock
}

// A Writer writes a seed. It does not judge the events: that is for a [Coherence].
type Writer struct {
	out     io.Writer
	pending []byte
	events  int64
}

// NewWriter begins a seed. It fails only if the origin's Source is not JSON.
func NewWriter(out io.Writer, o Origin) (*Writer, error) {
	source, err := jsjson.Parse(o.Source, format.Limits{}.OrDefault().Depth)
	if err != nil {
		return nil, err
	}
	// The name is hashed with the rest, so it is etherfold's to the letter.
	const name = "etherfold publish --seed (the stored stream of the named indexer %s)"
	indexer := jsjson.Append(nil, o.Indexer)
	producer := jsjson.NewObject("kind", "stored-stream", "name", fmt.Sprintf(name, indexer), "at", format.Time(o.At))
	context := jsjson.NewObject("source", source, "config", o.Config.Hash(), "processor", "")

	head := fmt.Appendf(nil, `{"format":1,"producer":%s,"chainHeadAtCapture":%d`, jsjson.Append(nil, producer), o.Tip)
	head = fmt.Appendf(head, `,"streamConfig":%s,"streamDigest":%s`, o.Config, jsjson.Append(nil, o.Stream))
	head = fmt.Appendf(head, `,"coverage":{"fromBlock":%d,"toBlock":%d}`, o.FromBlock, o.ToBlock)
	head = fmt.Appendf(head, `,"context":%s,"eventStream":[`, jsjson.Append(nil, context))
	return &Writer{out: out, pending: head}, nil
}

// Add writes the next event.
func (w *Writer) Add(e *Event) error {
	b := w.pending
	if w.events > 0 {
		b = append(b, ',')
	}
	w.events++
	b = strconv.AppendInt(append(b, `{"blockNumber":`...), e.BlockNumber, 10)
	b = jsjson.AppendString(append(b, `,"blockHash":`...), e.BlockHash)
	b = strconv.AppendInt(append(b, `,"logIndex":`...), e.LogIndex, 10)
	b = jsjson.AppendString(append(b, `,"transactionHash":`...), e.TransactionHash)
	b = strconv.AppendInt(append(b, `,"transactionIndex":`...), e.TransactionIndex, 10)
	b = jsjson.AppendString(append(b, `,"address":`...), e.Address)
	b = append(b, `,"topics":[`...)
	for i, topic := range e.Topics {
		if i > 0 {
			b = append(b, ',')
		}
		b = jsjson.AppendString(b, topic)
	}
	b = jsjson.AppendString(append(b, `],"data":`...), e.Data)
	if e.BlockTimestamp != nil {
		b = strconv.AppendInt(append(b, `,"blockTimestamp":`...), *e.BlockTimestamp, 10)
	}
	w.pending = append(strconv.AppendBool(append(b, `,"removed":`...), e.Removed), '}')
	if len(w.pending) < 64<<10 {
		return nil
	}
	return w.Flush()
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// Finish ends the document, and returns the number of its events.
func (w *Writer) Finish() (int64, error) {
	_, err := w.out.Write(append(w.pending, "]}"...))
	return w.events, err
}
