package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"github.com/efgit/efgit/internal/project"
)

const dotenvFile = ".env"

// dotenvStatement matches NAME=value. A quoted value may span lines, and is then no statement of its own.
var dotenvStatement = regexp.MustCompile(
	`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:'[^']*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `)?.*$`)

// readDotenv returns the text of .env. There is none if that is a folder, as a Python environment is.
// A file that cannot be opened stops nothing, as the run may need none of it.
func readDotenv(c *console) string {
	info, err := os.Stat(dotenvFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return ""
	}
	// A secret manager makes it a pipe, which stays silent until the manager is unlocked.
	slow := time.AfterFunc(time.Second, func() { c.notef("waiting for %s to be read; is it a pipe?", dotenvFile) })
	defer slow.Stop()
	text, err := project.ReadText(dotenvFile)
	if err != nil {
		c.warnf("%s is ignored: %v", dotenvFile, err)
		return ""
	}
	return text
}

// dotenvValue returns one variable's value. The file is the whole project's, so only that variable's own lines must be right.
func dotenvValue(text, name string) (string, error) {
	var readable []string // a value may refer to an earlier one
	for _, match := range dotenvStatement.FindAllStringSubmatch(text, -1) {
		_, err := godotenv.Unmarshal(match[0])
		if err == nil {
			readable = append(readable, match[0])
		} else if match[1] == name {
			// The parser's own message quotes the line, secrets included.
			const problem = "cannot read %s: its line for %s is not NAME=value, or has an unclosed quote"
			return "", fmt.Errorf(problem, dotenvFile, name)
		}
	}
	values, _ := godotenv.Unmarshal(strings.Join(readable, "\n")) // each has been read alone
	return strings.TrimSpace(values[name]), nil
}
