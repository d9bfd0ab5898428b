package action

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/job/publish"
	"github.com/efgit/efgit/internal/tool/actions"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A result is an object that a command printed with --json.
type result struct{ *jsjson.Object }

func (r result) text(member string) string {
	text, _ := r.Get(member).(string)
	return text
}

func (r result) list(member string) []result {
	values, _ := r.Get(member).([]any)
	var results []result
	for _, value := range values {
		if object, ok := value.(*jsjson.Object); ok {
			results = append(results, result{object})
		}
	}
	return results
}

// A report is all that a command printed.
type report struct {
	result   // the first line
	stdout   string
	warnings []string
}

func newReport(stdout, stderr string) report {
	first, _, _ := strings.Cut(stdout, "\n")
	value, _ := jsjson.Parse([]byte(first), format.Limits{}.OrDefault().Depth) // a command may print nothing
	r := report{stdout: strings.TrimSpace(stdout)}
	r.Object, _ = value.(*jsjson.Object)
	for _, line := range filledLines(stderr) {
		if warning, ok := strings.CutPrefix(line, "warning: "); ok {
			r.warnings = append(r.warnings, warning)
		}
	}
	return r
}

// wiped reports whether the command was refused because an ordinary commit has damaged the publication.
// A branch that was deleted or forced is different: a person may have meant that.
func (r report) wiped() bool {
	values, _ := r.Get("values").(*jsjson.Object)
	return r.text("reason") == gitlayout.Damaged && values.Get("forced") != true
}

// targets returns the results of the first repository and of its mirrors.
func (r report) targets() []result {
	return append([]result{r.result}, r.list("mirrors")...)
}

// problems returns the targets that were refused, failed, or were not served in time.
func (r report) problems() []result {
	return slices.DeleteFunc(r.targets(), func(target result) bool {
		outcome := target.text("outcome")
		return outcome != "refused" && outcome != "failed" && target.text("reason") != publish.NotServed
	})
}

func (r report) faults() []result {
	var faults []result
	for _, target := range r.targets() {
		faults = append(faults, target.list("faults")...)
	}
	return faults
}

// annotate shows each warning, problem and fault. The last two are errors if the step fails.
func (r report) annotate(log io.Writer, title string, failure error) {
	for _, warning := range r.warnings {
		actions.Annotate(log, "warning", title, warning)
	}
	level := "warning"
	if failure != nil {
		level = "error"
	}
	for _, p := range r.problems() {
		// A step that tolerates this only asks whether the site is behind.
		if failure == nil && p.text("reason") == publish.NotServed {
			continue
		}
		message := strings.TrimSpace(p.text("message") + "\n" + p.text("fix"))
		if p != r.result {
			message = "mirror " + p.text("repo") + ": " + message
		}
		actions.Annotate(log, level, title+": "+p.text("reason"), message)
	}
	for _, fault := range r.faults() {
		actions.Annotate(log, level, title+": "+fault.text("reason"), fault.text("path")+": "+fault.text("message"))
	}
	if failure != nil && len(r.problems())+len(r.faults()) == 0 {
		actions.Annotate(log, level, title, cmp.Or(r.text("message"), failure.Error()))
	}
}
