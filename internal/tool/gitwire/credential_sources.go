package gitwire

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

// askHelper asks git, which goes to its credential helpers and then to an askpass program, but never to the terminal.
func (o Options) askHelper(ctx context.Context, u *url.URL, user string, challenges []string) login {
	if !hasGit() {
		return o.askPass(ctx, u, user)
	}
	fields, answer := fillCredential(ctx, u, user, challenges)
	const source = "what git's credential helper gave"
	var l login
	switch {
	case fields["authtype"] != "" && fields["credential"] != "":
		l = login{header: fields["authtype"] + " " + fields["credential"], source: source}
		o.hideAuthorization(l.header)
	case fields["username"]+fields["password"] != "":
		l = o.basic(fields["username"], fields["password"], source)
		o.hideTokenAsUser(fields["username"], fields["password"])
	}
	l.answer = answer
	return l
}

// fillCredential returns git's answer, and its fields. It has none if git found nothing.
func fillCredential(ctx context.Context, u *url.URL, user string, challenges []string) (map[string]string, string) {
	asked := withoutUser(u)
	if user != "" {
		asked.User = url.User(user)
	}
	var question strings.Builder
	fmt.Fprintf(&question, "capability[]=authtype\nurl=%s\n", asked) // an older git passes over what it does not know
	for _, challenge := range challenges {
		fmt.Fprintf(&question, "wwwauth[]=%s\n", challenge)
	}
	answer, err := gitCredential(ctx, "fill", question.String())
	if err != nil {
		return nil, ""
	}
	fields := map[string]string{}
	for line := range strings.Lines(answer) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		fields[key] = value
	}
	return fields, answer
}

// tellHelper says once whether the helper's login worked: "approve" or "reject".
func (l *login) tellHelper(ctx context.Context, verdict string) {
	if l.answer != "" {
		_, _ = gitCredential(ctx, verdict, l.answer) // a helper that cannot store changes nothing here
		l.answer = ""
	}
}

func gitCredential(ctx context.Context, action, input string) (string, error) {
	return runGit(ctx, append(environmentWithout(), "GCM_INTERACTIVE=never"), input, "credential", action)
}

// askPass puts git's two questions to the askpass program, on a machine that has no git.
func (o Options) askPass(ctx context.Context, u *url.URL, user string) login {
	program := cmp.Or(os.Getenv("GIT_ASKPASS"), os.Getenv("SSH_ASKPASS"))
	if program == "" {
		return login{}
	}
	ask := func(what string, user *url.Userinfo) string {
		prompt := fmt.Sprintf("%s for '%s': ", what, &url.URL{Scheme: u.Scheme, Host: u.Host, User: user})
		answer, err := output(exec.CommandContext(ctx, program, prompt), "")
		if err != nil {
			return ""
		}
		line, _, _ := strings.Cut(answer, "\n")
		return strings.TrimSuffix(line, "\r")
	}
	if user == "" {
		user = ask("Username", nil)
	}
	if user == "" {
		return login{}
	}
	password := ask("Password", url.User(user))
	o.hideTokenAsUser(user, password)
	return o.basic(user, password, "what the askpass program gave")
}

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
