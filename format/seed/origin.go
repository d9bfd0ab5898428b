package seed

import (
	"errors"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// Origin returns the stored stream that the seed could have been made from, without its At. The Indexer
// is "" unless the seed's producer names one. It fails if the seed's blocks are not whole numbers.
func (h *Head) Origin() (Origin, error) {
	from, wholeFrom := jsjson.Integer(h.FromBlock)
	to, wholeTo := jsjson.Integer(h.ToBlock)
	tip, wholeTip := jsjson.Integer(h.ChainHead)
	if !wholeFrom || !wholeTo || !wholeTip || from < 0 {
		return Origin{}, errors.New("its coverage and its chainHeadAtCapture are not all block numbers")
	}
	config, err := identity.ParseConfig(jsjson.Append(nil, h.root.Get("streamConfig")))
	return Origin{
		Indexer:   h.indexer(),
		Stream:    h.Stream,
		Config:    config,
		Source:    jsjson.Append(nil, h.root.Object("context").Get("source")),
		FromBlock: from,
		ToBlock:   to,
		Tip:       tip,
	}, err
}

// indexer reads the name out of the sentence that [NewWriter] writes.
func (h *Head) indexer() string {
	_, quoted, _ := strings.Cut(h.root.Object("producer").Text("name"), "the named indexer ")
	value, _ := jsjson.Parse([]byte(strings.TrimSuffix(quoted, ")")), format.Limits{}.OrDefault().Depth)
	name, _ := value.(string)
	return name
}
