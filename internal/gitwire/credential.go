package gitwire

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

// A credential is the one Authorization header that an endpoint is sent.
type credential struct {
	header string
	source string // for messages
	user   string // from a URL that has no password

	asked   bool   // the helper has had its turn
	pending string // the helper's answer, until it has been told whether that worked
}

// tokenLength is the length from which a user name or a header's value is taken for a token.
const tokenLength = 20

// chooseCredential takes the first credential that belongs to u's host. With none, git's helper is asked when the host wants one.
func (env environment) chooseCredential(u *url.URL, user *url.Userinfo, extraHeader string) credential {
	name := user.Username()
	password, hasPassword := user.Password()
	tokenUser := "x-access-token"
	if name != "" && !hasPassword && len(name) < tokenLength {
		tokenUser = name
	}
	token, github := strings.TrimSpace(env.Token), strings.TrimSpace(os.Getenv("GITHUB_TOKEN"))
	switch {
	case token != "" && sameOwner(env.tokenOrigin, u):
		return credential{header: env.basic(tokenUser, token), source: "EFGIT_TOKEN"}
	case hasPassword || len(name) >= tokenLength && !strings.Contains(name, "@"):
		return credential{header: env.basic(name, password), source: "the credential in its URL"}
	case github != "" && sameOwner(httpOrigin(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com")), u):
		return credential{header: env.basic(tokenUser, github), source: "GITHUB_TOKEN"}
	case extraHeader != "":
		return credential{header: extraHeader, source: "the header in git's http.extraHeader"}
	}
	return credential{user: name}
}

// sameOwner reports whether u is at an origin, or at its HTTPS twin.
func sameOwner(owner string, u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return origin(u) == owner || origin(u) == "https://"+host+":443" && owner == "http://"+host+":80"
}

func (c *credential) describe() string { return cmp.Or(c.source, "none") }

// askHelper reports whether git's credential helper gave something to try. Nobody is prompted.
func (c *credential) askHelper(ctx context.Context, u *url.URL, o Options) bool {
	if c.header != "" || c.asked {
		return false
	}
	c.asked = true
	asked := *u
	if c.user != "" {
		asked.User = url.User(c.user)
	}
	answer, err := gitCredential(ctx, "fill", "url="+asked.String()+"\n")
	fields := map[string]string{}
	for line := range strings.Lines(answer) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "=")
		fields[key] = value
	}
	if err != nil || fields["username"]+fields["password"] == "" {
		return false
	}
	c.header, c.source, c.pending = o.basic(
		fields["username"],
		fields["password"],
	), "what git's credential helper gave", answer
	return true
}

func (c *credential) approve(ctx context.Context) { c.settle(ctx, "approve") }
func (c *credential) reject(ctx context.Context)  { c.settle(ctx, "reject") }

func (c *credential) settle(ctx context.Context, verdict string) {
	if c.pending != "" {
		_, _ = gitCredential(ctx, verdict, c.pending) // a helper that cannot store changes nothing here
		c.pending = ""
	}
}

func gitCredential(ctx context.Context, action, input string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", "credential", action)
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	return output(cmd, input)
}

// basic returns the header for a user and password, and reports each form of the secret.
func (o Options) basic(user, password string) string {
	header := "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	o.hideAuthorization(header)
	return header
}

func (o Options) hideAuthorization(header string) {
	secret := header[strings.LastIndexByte(header, ' ')+1:]
	o.Secret(secret)
	if pair, err := base64.StdEncoding.DecodeString(secret); err == nil {
		if user, password, ok := strings.Cut(string(pair), ":"); ok {
			o.hideIfToken(user)
			if password != "" {
				o.Secret(password)
			}
		}
	}
}

func (o Options) hideUserinfo(user *url.Userinfo) {
	o.hideIfToken(user.Username())
	if password, _ := user.Password(); password != "" {
		o.basic(user.Username(), password)
	}
}

func (o Options) hideIfToken(text string) {
	if len(text) >= tokenLength {
		o.Secret(text)
	}
}
