package produce

import (
	"fmt"
	"slices"

	"github.com/efgit/efgit/format"
)

// The reasons of a plan's warnings, beside [verify.WrongType].
const (
	FloorNotRetained = "floor-not-retained" // the steady floor is pruned, so the snapshot has the ordinary one
	FloorOutgrown    = "floor-outgrown"     // the changes since the steady floor are larger than it
	LargeSeed        = "large-seed"         // the seed is too much for a phone
	FoldBehind       = "fold-behind"        // the stored stream reaches further than the state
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
