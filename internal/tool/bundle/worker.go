package bundle

import (
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/htmlindex"
	"modernc.org/quickjs"
)

//go:embed worker.js
var worker string

// defineWorker gives a bundle the globals of a web worker. Those that need a library do their work in Go.
func defineWorker(vm *quickjs.VM) error {
	err := errors.Join(
		vm.RegisterFunc("efgitDecodeText", decodeText, false),
		vm.RegisterFunc("efgitParseURL", parseURL, false),
	)
	if err != nil {
		return err
	}
	_, err = vm.Eval(worker, quickjs.EvalModule)
	return err
}

func decodeText(digits, label string) (string, error) {
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return "", err
	}
	data, _ := hex.DecodeString(digits)
	text, err := encoding.NewDecoder().Bytes(data)
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

// parseURL returns the JSON of a URL's members.
func parseURL(text, base string) (string, error) {
	u, err := url.ParseRef(base, text)
	if err != nil {
		return "", errors.New("invalid URL")
	}
	origin := "null"
	if u.IsSpecialScheme() && u.Scheme() != "file" {
		origin = u.Protocol() + "//" + u.Host()
	}
	members, err := json.Marshal(map[string]string{
		"href": u.Href(false), "origin": origin, "protocol": u.Protocol(),
		"username": u.Username(), "password": u.Password(),
		"host": u.Host(), "hostname": u.Hostname(), "port": u.Port(),
		"pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	})
	return string(members), err
}
