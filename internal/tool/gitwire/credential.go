package gitwire

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"
)

// A login is one Authorization header. The zero login sends none.
type login struct {
	header string
	source string // for messages
	answer string // of git's helper, until that has been told whether it worked
}

// A loginSource gives the next login to try, or the zero login. The challenges are the host's WWW-Authenticate headers.
type loginSource func(ctx context.Context, challenges []string) login

// A credential is what an endpoint is sent: one login at a time, and the next after a 401.
type credential struct {
	login
	refused []string // the sources of earlier logins
	next    []loginSource
}

// chooseCredential puts in order what belongs to u's host. What was set up for efgit or for the job is
// sent at once, and alone. Otherwise the host is asked with nothing first, as git does.
func (env environment) chooseCredential(u *url.URL, user *url.Userinfo, extraHeader string) credential {
	name := user.Username()
	password, hasPassword := user.Password()
	tokenUser := "x-access-token"
	if name != "" && !hasPassword {
		tokenUser = name
	}
	if token := strings.TrimSpace(env.Token); token != "" && sameOwner(env.tokenOrigin, u) {
		return credential{login: env.basic(tokenUser, token, "EFGIT_TOKEN")}
	}
	if hasPassword {
		return credential{login: env.basic(name, password, "the credential in its URL")}
	}
	var nameAlone login
	if name != "" {
		nameAlone = env.basic(name, "", "the user name in its URL")
	}
	job := env.jobLogin(u, tokenUser, extraHeader)
	netrc := func(context.Context, []string) login { return env.netrcLogin(u.Hostname(), name) }
	helper := func(ctx context.Context, challenges []string) login { return env.askHelper(ctx, u, name, challenges) }
	switch isToken := mayBeToken(name, u); {
	case job.header != "" && isToken:
		return credential{login: nameAlone, next: []loginSource{job.fixed, netrc, helper}}
	case job.header != "":
		return credential{login: job}
	case isToken: // a helper could show the name in a prompt
		return credential{next: []loginSource{netrc, nameAlone.fixed, helper}}
	}
	return credential{next: []loginSource{netrc, helper, nameAlone.fixed}}
}

func (l login) fixed(context.Context, []string) login { return l }

// jobLogin returns what a CI job has been given for u's host.
func (env environment) jobLogin(u *url.URL, user, extraHeader string) login {
	token := strings.TrimSpace(os.Getenv("GITHUB_TOKEN"))
	server := cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com")
	if token != "" && sameOwner(httpOrigin(server), u) {
		return env.basic(user, token, "GITHUB_TOKEN")
	}
	return login{header: extraHeader, source: "the header in git's http.extraHeader"}
}

// sameOwner reports whether u is at an origin, or at its HTTPS twin.
func sameOwner(owner string, u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return origin(u) == owner || origin(u) == "https://"+host+":443" && owner == "http://"+host+":80"
}

// advance follows a 401, and reports whether there is another login to try.
func (c *credential) advance(ctx context.Context, challenges []string) bool {
	c.tellHelper(ctx, "reject")
	for len(c.next) > 0 {
		l := c.next[0](ctx, challenges)
		c.next = c.next[1:]
		if l.header == "" {
			continue
		}
		if c.header != "" {
			c.refused = append(c.refused, c.source)
		}
		c.login = l
		return true
	}
	return false
}

// describe names what has been sent.
func (c *credential) describe() string {
	return strings.Join(append(c.refused, cmp.Or(c.source, "none")), ", and then ")
}
