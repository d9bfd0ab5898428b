package produce

import (
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
)

// The reasons of a plan's warnings, beside [verify.WrongType].
const (
	// FloorNotRetained means that the indexer has pruned the steady floor, so the snapshot has an ordinary one. The
	// warning names the retention needed.
	FloorNotRetained = "floor-not-retained"
	// FloorOutgrown means that the changes since the steady floor are larger than the floor. The warning names a
	// shorter --floor-every.
	FloorOutgrown = "floor-outgrown"
	// LargeSeed means that the seed has over 50,000 events, which a tab holds in memory.
	LargeSeed = "large-seed"
	// FoldBehind means that the database has stored logs beyond its state, so the fold has stalled or is catching up.
	FoldBehind = "fold-behind"
)

func warningf(reason, message string, args ...any) format.Warning {
	return format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)}
}

// Warnings returns what the plan has found so far. Making a body may add more.
func (p *Plan) Warnings() []format.Warning {
	p.warning.Lock()
	defer p.warning.Unlock()
	return slices.Clone(p.warnings)
}

func (p *Plan) warn(warnings ...format.Warning) {
	p.warning.Lock()
	defer p.warning.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(p.warnings, warning) {
			p.warnings = append(p.warnings, warning)
		}
	}
}
