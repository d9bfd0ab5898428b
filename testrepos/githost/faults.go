package githost

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// A Fault is one way in which a Server fails a request.
type Fault string

// The faults.
const (
	CutRequest  Fault = "cut-request"  // git gets only the start of the request, and the connection drops
	CutReply    Fault = "cut-reply"    // the connection drops at some byte of the reply
	LoseReply   Fault = "lose-reply"   // git does all that was asked, and the connection drops
	BadGateway  Fault = "bad-gateway"  // git does all that was asked, and the answer is 502
	Unavailable Fault = "unavailable"  // 503
	RateLimited Fault = "rate-limited" // 429 with Retry-After: 0, or 1 one time in ten
)

// AllFaults lists every Fault.
var AllFaults = []Fault{CutRequest, CutReply, LoseReply, BadGateway, Unavailable, RateLimited}

// Faults decides which requests fail.
type Faults struct {
	mu     sync.Mutex
	random *rand.Rand
	rate   float64
	pushes []Fault
	struck map[Fault]int
}

// RandomFaults fails that share of all requests, and twice that share of pushes.
func RandomFaults(seed uint64, rate float64) *Faults {
	return &Faults{random: rand.New(rand.NewPCG(seed, 0)), rate: rate, struck: map[Fault]int{}}
}

// PushFaults fails the next pushes, one for each fault.
func PushFaults(faults ...Fault) *Faults {
	f := RandomFaults(1, 0)
	f.pushes = faults
	return f
}

// Struck returns how many pushes each fault has struck.
func (f *Faults) Struck() map[Fault]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.struck)
}

// draw returns a fault or "", and where in a message it strikes, from 0 to 1.
func (f *Faults) draw(push bool) (fault Fault, where float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch chance := f.random.Float64(); {
	case push && len(f.pushes) > 0:
		fault, f.pushes = f.pushes[0], f.pushes[1:]
	case chance < f.rate || push && chance < 2*f.rate:
		fault = AllFaults[f.random.IntN(len(AllFaults))]
	}
	if push && fault != "" {
		f.struck[fault]++
	}
	return fault, f.random.Float64()
}

// A backendFunc has git answer a request that has this body.
type backendFunc func(w http.ResponseWriter, r *http.Request, body []byte)

// strike reports whether it has dealt with the request.
func (f *Faults) strike(w http.ResponseWriter, r *http.Request, body []byte, backend backendFunc) bool {
	fault, where := f.draw(strings.HasSuffix(r.URL.Path, "/git-receive-pack"))
	start := func(message []byte) []byte { return message[:int(where*float64(len(message)))] }
	reply := httptest.NewRecorder()
	switch fault {
	case "":
		return false
	case Unavailable:
		http.Error(w, "down for a moment", http.StatusServiceUnavailable)
		return true
	case RateLimited:
		seconds := "0"
		if where < 0.1 {
			seconds = "1"
		}
		w.Header().Set("Retry-After", seconds)
		http.Error(w, "slow down", http.StatusTooManyRequests)
		return true
	case BadGateway:
		backend(reply, r, body)
		http.Error(w, "no answer from upstream", http.StatusBadGateway)
		return true
	case CutRequest:
		backend(reply, r, start(body))
	case LoseReply:
		backend(reply, r, body)
	case CutReply:
		backend(reply, r, body)
		maps.Copy(w.Header(), reply.Header())
		_, _ = w.Write(start(reply.Body.Bytes())) // the connection drops next in any case
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}
