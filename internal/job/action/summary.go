package action

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/internal/audit"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/forge"
	"github.com/efgit/efgit/internal/tool/jsjson"
	"github.com/efgit/efgit/internal/tool/markdown"
)

func (s Step) outputs(r report) map[string]string {
	mirrors, _ := r.Get("mirrors").([]any)
	outputs := map[string]string{
		"index-url": s.indexURL(r),
		"compared":  strconv.FormatBool(r.compared()),
		"mirrors":   string(jsjson.Append(nil, mirrors)),
		"json":      r.stdout,
	}
	for _, name := range []string{"outcome", "reason", "generation", "commit"} {
		outputs[name] = r.text(name)
	}
	return outputs
}

// compared reports whether the database was found to agree with an entry. Verify gives a list of generations.
func (r report) compared() bool {
	if generations, ok := r.Get("compared").([]any); ok {
		return len(generations) > 0 && len(r.faults()) == 0
	}
	return r.Get("compared") == true
}

// indexURL returns where the index that the command wrote is served, or "" if that is not known.
func (s Step) indexURL(r report) string {
	if url := r.text("url"); url != "" {
		return url
	}
	file := r.text("index")
	if file == "" {
		return ""
	}
	if site := cmp.Or(s.setting("site-url"), s.setting("wait-served")); site != "" {
		return strings.TrimSuffix(strings.TrimSuffix(site, index.FileName), "/") + "/" + index.FileName
	}
	repo, err := forge.ParseRepository(r.text("repo"))
	if err != nil || repo.PagesURL() == "" {
		return ""
	}
	paths, _ := layout.New(s.setting("site-root"), "") // the command has accepted it
	served, _ := layout.Under(paths.Root, file)
	return repo.PagesURL() + served
}

// summary returns the step's part of the job's summary, in Markdown.
func (s Step) summary(r report) string {
	// A step that only asks whether the site is behind has nothing to report.
	if r.text("outcome") == "failed" && s.tolerates(r) {
		return ""
	}
	rows := summaryRows("", r.Object)
	for i, mirror := range r.list("mirrors") {
		outcome := strings.TrimSpace(mirror.text("repo") + " " + mirror.text("outcome") + " " + mirror.text("reason"))
		rows = append(rows, []string{"mirror " + strconv.Itoa(i+1), markdown.Code(outcome)})
	}
	if url := s.indexURL(r); url != "" {
		rows = append(rows, []string{"index URL", markdown.Link(markdown.Code(url), url)})
	}
	parts := []string{markdown.Table([]string{markdown.Code(s.title()), ""}, rows)}
	for _, warning := range r.warnings {
		parts = append(parts, "**Warning:** "+markdown.Code(warning))
	}
	if advice := s.wayBack(r); advice != "" {
		if ref := s.Inputs.get("label"); ref != "" {
			advice += " Choose the ref " + markdown.Code(ref) + " for that run."
		}
		parts = append(parts, advice)
	}
	return strings.Join(parts, "\n\n")
}

const (
	afterRefusal = "**The way back.** If the database or the published state is wrong, run **efgit hourly** from the Actions tab. " +
		"Its `refold` makes the database again: `seed` from the published logs, and `nothing` from the node. " +
		"Its `correct` publishes the result although that contradicts the site, ends a hold, and withdraws what was wrong."
	afterMismatch = "**The way back.** This database and the site disagree. If the site is wrong, run **efgit hourly** from the " +
		"Actions tab, with `refold` set to `nothing`, since the seed has the same logs, and with `correct`. " +
		"If this database is wrong, fold it again."
)

// wayBack tells an operator who cannot reach the database what the Actions tab offers.
func (s Step) wayBack(r report) string {
	isMismatch := func(fault result) bool { return fault.text("reason") == audit.FaultDatabaseMismatch }
	judgesDatabase := slices.Contains([]string{"publish", "database keep"}, s.Inputs.get("command"))
	switch {
	case judgesDatabase && r.text("outcome") == "refused" && r.text("reason") != format.Usage:
		return afterRefusal
	case slices.ContainsFunc(r.faults(), isMismatch):
		return afterMismatch
	}
	return ""
}

// summaryRows flattens a result. A list may be long, so it gives only its length.
func summaryRows(prefix string, object *jsjson.Object) [][]string {
	var rows [][]string
	add := func(name, text string) {
		rows = append(rows, []string{markdown.Code(prefix + name), markdown.Code(text)})
	}
	for name, value := range object.All() {
		switch value := value.(type) {
		case *jsjson.Object:
			rows = append(rows, summaryRows(prefix+name+".", value)...)
		case []any:
			add(name+".length", strconv.Itoa(len(value)))
		case string:
			add(name, value)
		default:
			add(name, string(jsjson.Append(nil, value)))
		}
	}
	return rows
}
