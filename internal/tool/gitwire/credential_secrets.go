package gitwire

import (
	"encoding/base64"
	"net/url"
	"strings"
)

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
