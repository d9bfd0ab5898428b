// Package seed reads and writes the stream seed: the logs of one stream up to a
// cut, as one JSON document that a tab installs instead of fetching them.
//
// Both directions stream, so memory does not grow with the events. [ReadHead]
// reads a seed and a [Writer] writes one. A [Coherence]
// applies a tab's rules to the events on their way in or out. Whether a seed
// suits a given app is decided by package verify.
package seed

// The reasons for which a document is not a sound seed.
const (
	// Unreadable means that a body is no seed that a tab can read.
	Unreadable = "unreadable-format"
	// Incoherent means that a seed's events are out of order, repeated or outside its coverage, or contradict its
	// labels.
	Incoherent = "incoherent"
)

// An Event is one log, with its members in the document's order.
type Event struct {
	BlockNumber      int64    `json:"blockNumber"`
	BlockHash        string   `json:"blockHash"`
	LogIndex         int64    `json:"logIndex"`
	TransactionHash  string   `json:"transactionHash"`
	TransactionIndex int64    `json:"transactionIndex"`
	Address          string   `json:"address"`
	Topics           []string `json:"topics"`
	Data             string   `json:"data"`
	BlockTimestamp   *int64   `json:"blockTimestamp,omitempty"` // nil if the node sent none
	Removed          bool     `json:"removed"`
}
