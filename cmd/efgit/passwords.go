package main

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

var (
	// loginInURL matches ://USER:PASSWORD@. People paste passwords as they are, with slashes and further @ signs.
	loginInURL = regexp.MustCompile(`://[^/\s:]*:(\S+)@`)
	// portAndPath is what follows the colon in https://host:8080/@scope, which has no login.
	portAndPath = regexp.MustCompile(`^\d+[/?#]`)
	userInURL   = regexp.MustCompile(`://([^/\s:@]+)@`)
	tokenInURL  = regexp.MustCompile(`(?i)[?&](?:\w*token|password)=([^&#\s]+)`)
	remoteURL   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)
)

// passwordIn returns the password of a URL in a text, or "".
func passwordIn(text string) string {
	match := loginInURL.FindStringSubmatch(text)
	if match == nil || portAndPath.MatchString(match[1]) {
		return ""
	}
	return match[1]
}

// withoutLogin returns a URL without the user, the password and the token that it may have.
func withoutLogin(address string) string {
	if passwordIn(address) != "" {
		address = loginInURL.ReplaceAllString(address, "://")
	}
	if tokenInURL.MatchString(address) {
		address, _, _ = strings.Cut(address, "?")
	}
	return userInURL.ReplaceAllString(address, "://")
}

// hideArguments hides the secrets in URLs, since a message may quote any argument.
func (c *console) hideArguments(args []string) {
	for _, arg := range args {
		for _, match := range tokenInURL.FindAllStringSubmatch(arg, -1) {
			c.hide(match[1])
		}
		if password := passwordIn(arg); password != "" {
			c.hidePassword(password)
		} else if user := userInURL.FindStringSubmatch(arg); user != nil && strings.Count(arg, user[1]) == 1 {
			c.hide(user[1]) // a token, unless it is the name of the host or the owner
		}
	}
}

func (c *console) hidePassword(password string) {
	decoded, _ := url.PathUnescape(password) // empty if it has a stray percent sign
	c.hide(password)
	c.hide(decoded)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logins = append(c.logins, ":"+password+"@")
}

// variablesWithURLs returns the values of the variables that efgit may read a URL from.
func variablesWithURLs() []string {
	var values []string
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		isOfCI := strings.HasPrefix(name, "GITHUB_") || strings.HasPrefix(name, "CI_")
		if strings.HasPrefix(name, "EFGIT_") || isOfCI && strings.HasSuffix(name, "_URL") {
			values = append(values, value)
		}
	}
	return values
}

// mayHoldPassword are the flags and arguments that efgit logs in with, or takes the login out of.
// Any other value may become a path, or a part of a commit, a comment or a workflow.
var mayHoldPassword = []string{
	"repo", "mirror", "from-repo", "archive-to", "db", "from", "url", "wait-served", "seed-url", "processor",
	"location", "generation", "a", "b", "run-url", "source-repo", "result",
}

// mayHoldPasswordInStatus are flags whose URLs status only reads. Other commands write them down.
var mayHoldPasswordInStatus = []string{"site-url", "app-bundle"}

// namesFiles are the flags and arguments that name a file or a folder, which a URL would otherwise become.
var namesFiles = []string{"out", "dir", "sqlite", "prefix", "site-root"}

// refuseMisplacedURLs refuses a URL where a path belongs, and a password where it would be written down.
func refuseMisplacedURLs(command *kong.Context) error {
	allowed := mayHoldPassword
	if command.Command() == "status" {
		allowed = slices.Concat(allowed, mayHoldPasswordInStatus)
	}
	for _, given := range command.Path {
		value, shown := given.Positional, ""
		switch {
		case given.Flag != nil:
			value, shown = given.Flag.Value, "--"+given.Flag.Name
		case value != nil:
			shown = "<" + value.Name + ">"
		default:
			continue
		}
		text := fmt.Sprint(value.Target.Interface())
		if slices.Contains(namesFiles, value.Name) && remoteURL.MatchString(text) && !strings.HasPrefix(text, "file:") {
			return usagef("%s takes a path, and this is a URL: %s", shown, withoutLogin(text))
		}
		password := passwordIn(text)
		isVariable := strings.HasPrefix(password, "$") // in a command that a workflow will run
		if password != "" && !isVariable && !slices.Contains(allowed, value.Name) {
			return usagef("%s has a URL with a password, which others could then read", shown)
		}
	}
	return nil
}
