package gitwire

import (
	"cmp"
	"context"
	"encoding/base64"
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

// tokenLength is the length from which a user name or a header's value may be a token, and is kept out of output.
const tokenLength = 20

// mayBeToken is false of an email address, and of a name that the URL shows anyway, such as an organisation's.
func mayBeToken(user string, u *url.URL) bool {
	return len(user) >= tokenLength && !strings.Contains(user, "@") && !strings.Contains(u.Host+u.Path, user)
}

// basic returns the login of a user and a password, and reports each form of the password.
func (o Options) basic(user, password, source string) login {
	encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	if password != "" {
		o.Secret(password)
	}
	if password != "" || len(user) >= tokenLength {
		o.Secret(encoded)
	}
	return login{header: "Basic " + encoded, source: source}
}

// hideTokenAsUser knows the placeholders that hosts take for a password when the token is the user name.
func (o Options) hideTokenAsUser(user, password string) {
	if password == "" || password == "x" || password == "x-oauth-basic" {
		o.hideIfToken(user)
	}
}

func (o Options) hideAuthorization(header string) {
	secret := header[strings.LastIndexByte(header, ' ')+1:]
	o.Secret(secret)
	pair, err := base64.StdEncoding.DecodeString(secret)
	if user, password, ok := strings.Cut(string(pair), ":"); ok && err == nil {
		o.basic(user, password, "")
		o.hideTokenAsUser(user, password)
	}
}

func (o Options) hideUserinfo(u *url.URL) {
	if mayBeToken(u.User.Username(), u) {
		o.Secret(u.User.Username())
	}
	password, _ := u.User.Password()
	o.basic(u.User.Username(), password, "")
}

func (o Options) hideIfToken(text string) {
	if len(text) >= tokenLength {
		o.Secret(text)
	}
}
