package gitlayout

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/efgit/efgit/format/index"
)

const trailerPrefix = "Efgit-"

// message returns a commit's message, with the event as its trailers.
func (e Event) message(subject string) string {
	var m strings.Builder
	fmt.Fprintf(&m, "%s\n\n", quoted(subject))
	put := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&m, "%s%s: %s\n", trailerPrefix, key, quoted(value))
		}
	}
	put("Action", e.Action)
	put("Prefix", e.Prefix)
	put("Preview", e.Preview)
	for _, f := range e.Entries {
		if f.Generation == "" {
			put("Seed", f.Stream)
		} else {
			put("Generation", f.Generation)
			put("Stream", f.Stream)
			put("Processor", f.Processor)
		}
		put("Cut", strconv.FormatInt(f.Cut, 10))
		put("Body", f.Body)
		if f.Size > 0 {
			put("Size", strconv.FormatInt(f.Size, 10))
		}
		if f.Shared > 0 {
			put("Shared", strconv.FormatInt(f.Shared, 10))
		}
		if f.Lowered {
			put("Lowered", "true")
		}
		if f.Lost {
			put("Lost", "true")
		}
		put("Digest", f.Digest)
		put("Block-Hash", f.BlockHash)
		if f.FromBlock != 0 {
			put("From-Block", strconv.FormatInt(f.FromBlock, 10))
		}
	}
	for _, f := range e.Added {
		put("Added", fmt.Sprint(f.Size, " ", f.Path))
	}
	for _, f := range e.Removed {
		put("Removed", fmt.Sprint(f.Size, " ", f.Path))
	}
	for _, s := range e.Superseded {
		put("Superseded", s.At.UTC().Format(time.RFC3339)+" "+cmp.Or(s.Of, "-")+" "+s.Path)
	}
	put("Target", e.Target)
	for _, label := range e.Labels {
		put("Label", label)
	}
	if e.Corrected {
		put("Corrected", "true")
	}
	if e.Withdrawn > 0 {
		put("Withdrawn", strconv.Itoa(e.Withdrawn))
	}
	for _, epoch := range e.Epochs {
		put("Epoch", fmt.Sprint(epoch.Epoch, " ", epoch.Key))
	}
	if e.Copied {
		put("Copied", "true")
	}
	put("Note", e.Note)
	put("Index", e.Index)
	put("Source-Commit", e.SourceCommit)
	put("Run", e.Run)
	return m.String()
}

// quoted keeps a value on its one line, and whole, so that no text can forge a trailer.
func quoted(value string) string {
	if q := strconv.Quote(value); q[1:len(q)-1] != value || strings.TrimSpace(value) != value {
		return q
	}
	return value
}

// EventOf reads a commit's trailers. A commit that efgit did not make is foreign, and has no action.
func EventOf(c *object.Commit) Event {
	e := parseMessage(c.Message)
	if e.Action == "" || len(c.ParentHashes) > 1 {
		e = Event{Foreign: true}
	}
	e.Commit, e.Time = c.Hash.String(), c.Committer.When.UTC()
	e.Author, e.Signed = c.Author.Name+" <"+c.Author.Email+">", c.PGPSignature != ""
	return e
}

func parseMessage(message string) Event {
	var e Event
	message = strings.TrimRight(message, "\n")
	start := strings.LastIndex(message, "\n\n")
	if start < 0 {
		return e
	}
	for line := range strings.SplitSeq(message[start+2:], "\n") {
		trailer, ok := strings.CutPrefix(line, trailerPrefix)
		if !ok {
			continue
		}
		key, value, _ := strings.Cut(trailer, ": ")
		if strings.HasPrefix(value, `"`) {
			value, _ = strconv.Unquote(value) // a broken quote reads as no value, which an audit reports
		}
		e.set(key, value)
	}
	return e
}

// set ignores a key that it does not know, which a later release may write.
func (e *Event) set(key, value string) {
	switch key {
	case "Action":
		e.Action = value
	case "Prefix":
		e.Prefix = value
	case "Preview":
		e.Preview = value
	case "Target":
		e.Target = value
	case "Label":
		e.Labels = append(e.Labels, value)
	case "Corrected":
		e.Corrected = value == "true"
	case "Withdrawn":
		e.Withdrawn, _ = strconv.Atoi(value)
	case "Copied":
		e.Copied = value == "true"
	case "Epoch":
		key, epoch := parseNumbered(value)
		e.Epochs = append(e.Epochs, Epoch{key, epoch})
	case "Note":
		e.Note = value
	case "Index":
		e.Index = value
	case "Source-Commit":
		e.SourceCommit = value
	case "Run":
		e.Run = value
	case "Added":
		e.Added = append(e.Added, parseBody(value))
	case "Removed":
		e.Removed = append(e.Removed, parseBody(value))
	case "Superseded":
		e.Superseded = append(e.Superseded, parseSupersession(value))
	case "Generation":
		e.Entries = append(e.Entries, Fact{Revision: index.Revision{Generation: value}})
	case "Seed":
		e.Entries = append(e.Entries, Fact{Revision: index.Revision{Stream: value}})
	default:
		if len(e.Entries) > 0 {
			e.Entries[len(e.Entries)-1].set(key, value)
		}
	}
}

func (f *Fact) set(key, value string) {
	switch key {
	case "Stream":
		f.Stream = value
	case "Processor":
		f.Processor = value
	case "Cut":
		f.Cut, _ = strconv.ParseInt(value, 10, 64)
	case "Body":
		f.Body, f.ContentHash = value, index.HashOf(value)
	case "Size":
		f.Size, _ = strconv.ParseInt(value, 10, 64)
	case "Shared":
		f.Shared, _ = strconv.ParseInt(value, 10, 64)
	case "Lowered":
		f.Lowered = value == "true"
	case "Lost":
		f.Lost = value == "true"
	case "Digest":
		f.Digest = value
	case "Block-Hash":
		f.BlockHash = value
	case "From-Block":
		f.FromBlock, _ = strconv.ParseInt(value, 10, 64)
	}
}

func parseBody(value string) Body {
	path, size := parseNumbered(value)
	return Body{path, size}
}

// parseNumbered reads a number, a space and a text.
func parseNumbered(value string) (string, int64) {
	digits, text, _ := strings.Cut(value, " ")
	number, _ := strconv.ParseInt(digits, 10, 64)
	return text, number
}

// parseSupersession returns one with no path if the trailer is not valid.
func parseSupersession(value string) Supersession {
	fields := strings.SplitN(value, " ", 3)
	at, err := time.Parse(time.RFC3339, fields[0])
	if err != nil || len(fields) < 3 {
		return Supersession{}
	}
	return Supersession{Path: fields[2], At: at, Of: strings.TrimPrefix(fields[1], "-")}
}
