package project

import (
	"strings"
	"time"
)

// LabelOf returns the label that a ref is published with. A label cannot hold @, which introduces a time.
func LabelOf(ref string) string { return strings.ReplaceAll(ref, "@", "+") }

// MaxAge returns the age at which an entry of the hourly job is stale. It leaves time for runs that are late or dropped.
func MaxAge(skipIdle time.Duration) time.Duration { return skipIdle + 4*time.Hour }
