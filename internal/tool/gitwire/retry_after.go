package gitwire

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads Retry-After, which is a number of seconds or a date, and reports whether there is one.
func RetryAfter(header http.Header) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return WaitUntil(date, header), true
}

// WaitUntil returns the wait for a time on the server's own clock, which may differ from ours.
func WaitUntil(date time.Time, header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0)
}
