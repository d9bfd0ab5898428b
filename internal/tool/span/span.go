// Package span writes a duration for people.
package span

import (
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Text gives a duration to the precision that people want, in the form that flags take.
func Text(d time.Duration) string {
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if d.Abs() >= 10*unit {
			return str2duration.String(d.Round(unit))
		}
	}
	return str2duration.String(d.Round(time.Second))
}
