package gitwire

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/efgit/efgit/testrepos/githost"
)

func TestAPushLandsWhateverPassingFaultStrikesIt(t *testing.T) {
	for _, fault := range githost.AllFaults {
		t.Run(string(fault), func(t *testing.T) {
			dir, h, faults := newBare(t), &history{}, githost.PushFaults(fault, fault)
			check(h.push(t, open(t, serve(t, dir, &githost.Server{Faults: faults}), Options{}), noise(1, 10_000)))
			if faults.Struck()[fault] == 0 {
				t.Error("the fault did not strike")
			}
			h.readBack(t, open(t, dir, Options{}))
		})
	}
}

func TestAnswersThatAreNotRetried(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for name, c := range map[string]struct {
		status             int
		retryAfter, reason string
	}{
		"no credential":                {http.StatusUnauthorized, "", reasonCredentials},
		"a read-only token":            {http.StatusForbidden, "", reasonForbidden},
		"no repository":                {http.StatusNotFound, "", reasonNoRepository},
		"a pause past the deadline":    {http.StatusTooManyRequests, "3600", reasonRateLimited},
		"a pause until a date":         {http.StatusServiceUnavailable, inAnHour, reasonHostFault},
		"a rate limit worded as a 403": {http.StatusForbidden, "3600", reasonRateLimited},
	} {
		t.Run(name, func(t *testing.T) {
			host := newWitness(t, func(string) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Retry-After", c.retryAfter)
					http.Error(w, "the host's words", c.status)
				})
			})
			_, err := open(t, host.repo, Options{}).Ref(t.Context(), branch)
			wantFailure(t, err, c.reason, "the host's words")
			if len(host.seen) != 1 {
				t.Errorf("it was asked %d times", len(host.seen))
			}
		})
	}
}

func TestAHooksRefusalIsAPolicyWhateverItSays(t *testing.T) {
	for words, fix := range map[string]string{
		"GH006: Protected branch update failed": "protection rules",
		"GH001: Large files detected":           "smaller bodies",
		"commits must have verified signatures": "commit.gpgSign",
		"cannot lock ref, try again":            "Meet the host's rule",
	} {
		t.Run(words, func(t *testing.T) {
			dir := newBare(t)
			script(t, filepath.Join(dir, "hooks", "pre-receive"), "echo >>tries; echo '"+words+"'; exit 1")
			wantFailure(t, pushOne(t, serve(t, dir, &githost.Server{}), Options{}), reasonPolicy, words, fix)
			if tries := len(must(os.ReadFile(filepath.Join(dir, "tries")))); tries != 1 {
				t.Errorf("it pushed %d times", tries)
			}
		})
	}
}

func TestARefusalIsNamedForWhatWasRefused(t *testing.T) {
	host := newWitness(t, func(string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "the host's words", http.StatusRequestEntityTooLarge)
		})
	})
	wantFailure(t, pushOne(t, host.repo, Options{}), reasonPolicy, "refused the push", "the host's words")
	_, err := open(t, host.repo, Options{}).Ref(t.Context(), branch)
	wantFailure(t, err, reasonReadRefused, "refused to be read", "the host's words")
}

// Azure DevOps speaks version 0, and answers so to a client that does not ask for multi_ack.
func TestAHostThatDemandsMultiAckIsRead(t *testing.T) {
	h := &history{}
	host := newWitness(t, func(root string) http.Handler {
		check(h.push(t, open(t, filepath.Join(root, "site.git"), Options{}), similar(8)...))
		server := &githost.Server{Root: root, Version0: true, NoFilter: true}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			if len(body) > 0 && !bytes.Contains(body, []byte(" multi_ack ")) {
				http.Error(w, "TF401041: Clients must support multi-ack.", http.StatusBadRequest)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			server.ServeHTTP(w, r)
		})
	})
	h.readBack(t, open(t, host.repo, Options{}))
}

func TestAServerNeedsNoSideBand(t *testing.T) {
	server, h := &githost.Server{Version0: true}, &history{}
	host := newWitness(t, rewriting(server, "side-band-64k", "no-such-thing"))
	check(h.push(t, open(t, host.repo, Options{}), similar(3)...))
	h.readBack(t, open(t, host.repo, Options{}))
	script(t, filepath.Join(server.Root, "site.git", "hooks", "pre-receive"), "exit 1")
	wantFailure(t, h.push(t, open(t, host.repo, Options{}), []byte("more")), reasonPolicy, "declined")
}
