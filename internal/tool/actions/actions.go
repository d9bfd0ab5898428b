// Package actions speaks to a GitHub Actions runner: a step's log, annotations,
// outputs and summary. Whatever text it is given stays text.
package actions

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Quote tells the runner to take what write puts in the log as plain text.
// Escaping would not do: the runner also obeys "##[command]" in the middle of a line.
func Quote(log io.Writer, write func()) {
	resume := rand.Text()
	fmt.Fprintf(log, "::stop-commands::%s\n", resume)
	defer fmt.Fprintf(log, "\n::%s::\n", resume)
	write()
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotate shows a message on the run's page. The level is "error" or "warning".
func Annotate(log io.Writer, level, title, message string) {
	fmt.Fprintf(log, "::%s title=%s::%s\n", level, escapeProperty.Replace(title), escapeData.Replace(message))
}

// SetOutputs sets the step's outputs.
func SetOutputs(outputs map[string]string) error {
	var text strings.Builder
	end := rand.Text() // no value can hold it, and so none can start another output
	for name, value := range outputs {
		fmt.Fprintf(&text, "%s<<%s\n%s\n%s\n", name, end, value, end)
	}
	return appendTo("GITHUB_OUTPUT", text.String())
}

// Summarize adds Markdown to the job's summary, and reports whether the job has one.
func Summarize(text string) (bool, error) {
	if strings.TrimSpace(os.Getenv("GITHUB_STEP_SUMMARY")) == "" {
		return false, nil
	}
	return true, appendTo("GITHUB_STEP_SUMMARY", "\n"+text+"\n")
}

// appendTo adds text to the file that one of the runner's variables names.
func appendTo(variable, text string) error {
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("the runner's %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
