package ledger

// Preview is the part of a ledger that only a preview has.
type Preview struct {
	Name        string            `json:"name"`
	SourceRepo  string            `json:"sourceRepo,omitempty"`
	PR          int               `json:"pr,omitempty"`
	Generations map[string]Origin `json:"generations,omitempty"`
}

// An Origin is what a preview's ledger knows of a generation.
type Origin struct {
	SourceCommit string `json:"sourceCommit,omitempty"`
	Size         int64  `json:"size,omitempty"`
}
