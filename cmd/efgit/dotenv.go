package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const dotenvFile = ".env"

// dotenvStatement matches NAME=value. A quoted value may span lines, and is then no statement of its own.
var dotenvStatement = regexp.MustCompile(
	`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*(?:'[^']*'|"(?:\\.|[^"\\])*"|` + "`[^`]*`" + `)?.*$`)

// readDotenv returns the text of .env. There is none if that is a folder, as a Python environment is.
func readDotenv() (string, error) {
	info, err := os.Stat(dotenvFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return "", nil
	}
	data, err := os.ReadFile(dotenvFile)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text), err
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
