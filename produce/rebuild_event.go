package produce

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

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
