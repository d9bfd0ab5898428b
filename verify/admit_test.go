package verify_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/verify"
)

type save struct {
	LastFromBlock, LastToBlock, LatestBlock float64
	Events                                  int
}

type keeper struct {
	subtree string
	saves   []save
	failure error
}

func (k *keeper) HasStream(context.Context) (bool, error) {
	if k.subtree == "unreadable" {
		return false, errors.New("the disk is gone")
	}
	return k.subtree != "", nil
}

func (k *keeper) SaveSegment(_ context.Context, s verify.Segment) error {
	if slices.ContainsFunc(s.Events, func(event json.RawMessage) bool { return !json.Valid(event) }) {
		return errors.New("an event is not JSON")
	}
	k.saves = append(k.saves, save{s.LastFromBlock, s.LastToBlock, s.LatestBlock, len(s.Events)})
	return k.failure
}

type admissionCase struct {
	Name   string
	Client struct {
		Source, Subtree, ExpectedContentHash string
		StreamConfig                         json.RawMessage
		ReachBackTo                          *int64
		MaxEventsPerBatch                    int
	}
	Locations []seedLocation
	Expected  struct {
		Error    string
		Outcome  map[string]any
		Refusals []string
		Saves    []save
	}
	app verify.App
}

type seedLocation struct {
	Location, Text string
	Base64         []byte
	Gzip           bool
	HTTPStatus     int
	NetworkError   any
}

func admissionCases(tb testing.TB) []admissionCase {
	var vectors struct {
		Sources map[string]json.RawMessage
		Cases   []admissionCase
	}
	check(tb, json.Unmarshal(must(os.ReadFile("../testdata/vectors/seed/admission.json"))(tb), &vectors))
	for i := range vectors.Cases {
		c := &vectors.Cases[i]
		c.app.Source = must(identity.ParseSource(vectors.Sources[c.Client.Source]))(tb)
		if c.Client.StreamConfig != nil {
			c.app.Config = must(identity.ParseConfig(c.Client.StreamConfig))(tb)
		}
	}
	return vectors.Cases
}

// serve returns the case's locations, and counts the requests.
func (c admissionCase) serve(t *testing.T, requests *atomic.Int64) (base string, locations []string) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	for _, l := range c.Locations {
		locations = append(locations, server.URL+"/"+l.Location)
		mux.HandleFunc("/"+l.Location, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Connection", "close") // a client repeats a request that fails on a reused connection
			switch requests.Add(1); {
			case l.NetworkError != nil:
				panic(http.ErrAbortHandler)
			case l.HTTPStatus != 0:
				w.WriteHeader(l.HTTPStatus)
			case l.Gzip:
				_, _ = w.Write(gzipped(l.Text))
			default:
				_, _ = w.Write(append(l.Base64, l.Text...))
			}
		})
	}
	return server.URL + "/", locations
}

func TestAdmissionVectors(t *testing.T) {
	for _, c := range admissionCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			requests, k := new(atomic.Int64), &keeper{subtree: c.Client.Subtree}
			base, locations := c.serve(t, requests)
			got, err := c.app.Admit(t.Context(), locations, verify.SeedOptions{
				Pin:         c.Client.ExpectedContentHash,
				ReachBackTo: c.Client.ReachBackTo,
				BatchEvents: c.Client.MaxEventsPerBatch,
				Keeper:      k,
			})
			if c.Expected.Error != "" {
				if format.Reason(err) != format.Usage || requests.Load() > 0 {
					t.Fatalf("got %v after %d requests, want a usage error and none", err, requests.Load())
				}
				return
			}
			check(t, err)
			var outcome map[string]any
			check(t, json.Unmarshal([]byte(strings.ReplaceAll(string(must(json.Marshal(got))(t)), base, "")), &outcome))
			delete(outcome, "message")
			delete(outcome, "refusals")
			var refusals []string
			for _, r := range got.Refusals {
				refusals = append(refusals, r.Reason)
			}
			if !reflect.DeepEqual(outcome, c.Expected.Outcome) || !slices.Equal(refusals, c.Expected.Refusals) ||
				!slices.Equal(k.saves, c.Expected.Saves) {
				t.Errorf("got %v, %v and %v, want %+v", outcome, got.Refusals, k.saves, c.Expected)
			}
			if want := len(refusals) + min(len(k.saves), 1); requests.Load() != int64(want) {
				t.Errorf("it made %d requests, want %d", requests.Load(), want)
			}
		})
	}
}

func TestAKeepersFailureIsAnErrorAndNoRefusal(t *testing.T) {
	c, full := admissionCases(t)[0], errors.New("the disk is full")
	_, locations := c.serve(t, new(atomic.Int64))
	got, err := c.app.Admit(t.Context(), locations, verify.SeedOptions{Keeper: &keeper{failure: full}})
	if !errors.Is(err, full) {
		t.Errorf("got %+v and %v", got, err)
	}
}
