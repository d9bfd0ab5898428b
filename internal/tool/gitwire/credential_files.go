package gitwire

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// netrcSkipped is a line of comment, or a macro, which runs to an empty line.
	netrcSkipped = regexp.MustCompile(`(?m)^[ \t]*#.*$|(?:^|[ \t])macdef[ \t].*(?:\n[ \t]*\S.*)*`)
	netrcWord    = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)
)

type netrcEntry struct {
	machine   string
	isDefault bool
	user      string
	password  string
}

// netrcLogin reads ~/.netrc as curl does for git: the first entry for the host, and for the user if the URL names one.
func (o Options) netrcLogin(host, user string) login {
	text := cmp.Or(readText(os.Getenv("NETRC")), readText(expandHome("~/.netrc")), readText(expandHome("~/_netrc")))
	for _, e := range parseNetrc(text) {
		forHost := e.isDefault || strings.EqualFold(e.machine, host)
		forUser := user == "" || e.user == "" || e.user == user
		if forHost && forUser && e.user+e.password != "" {
			o.hideTokenAsUser(e.user, e.password)
			return o.basic(cmp.Or(e.user, user), e.password, "the login in .netrc")
		}
	}
	return login{}
}

// parseNetrc knows quoted words, which curl has and the libraries for Go lack.
func parseNetrc(text string) []netrcEntry {
	var entries []netrcEntry
	var value *string // that the next word sets
	for _, word := range netrcWord.FindAllString(netrcSkipped.ReplaceAllString(text, ""), -1) {
		keyword := strings.ToLower(word)
		switch {
		case value != nil:
			if len(word) > 1 && strings.HasPrefix(word, `"`) {
				word = unquote.Replace(word)
			}
			*value, value = word, nil
		case keyword == "default":
			entries = append(entries, netrcEntry{isDefault: true})
		case keyword == "machine":
			entries = append(entries, netrcEntry{})
			value = &entries[len(entries)-1].machine
		case keyword == "login" && len(entries) > 0:
			value = &entries[len(entries)-1].user
		case keyword == "password" && len(entries) > 0:
			value = &entries[len(entries)-1].password
		}
	}
	return entries
}

// cookies returns what a file in Netscape's format, such as git's http.cookieFile, has for a URL.
func (o Options) cookies(file string, u *url.URL) string {
	var cookies []string
	for line := range strings.Lines(readText(file)) {
		fields := strings.Split(strings.TrimPrefix(strings.TrimSpace(line), "#HttpOnly_"), "\t")
		if len(fields) != 7 {
			continue
		}
		domain, subdomains, path := strings.TrimPrefix(fields[0], "."), fields[1] == "TRUE", fields[2]
		secure, name, value := fields[3] == "TRUE", fields[5], fields[6]
		expires, _ := strconv.ParseInt(fields[4], 10, 64) // zero never expires

		host := strings.ToLower(u.Hostname())
		forHost := host == domain || subdomains && strings.HasSuffix(host, "."+domain)
		valid := (expires == 0 || expires > time.Now().Unix()) && (!secure || u.Scheme == "https")
		if forHost && valid && strings.HasPrefix(u.Path+"/", path) {
			o.hideIfToken(value)
			cookies = append(cookies, name+"="+value)
		}
	}
	return strings.Join(cookies, "; ")
}
