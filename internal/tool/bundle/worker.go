package bundle

import (
	_ "embed"
	"encoding/base64"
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

// defineWorker gives a bundle the globals of a web worker. Those that follow a standard do their work in Go.
func defineWorker(vm *quickjs.VM) error {
	for name, function := range map[string]any{
		"efgitDecodeText":   decodeText,
		"efgitEncodeBase64": encodeBase64,
		"efgitDecodeBase64": decodeBase64,
		"efgitParseURL":     parseURL,
	} {
		if err := vm.RegisterFunc(name, function, false); err != nil {
			return err
		}
	}
	_, err := vm.Eval(worker, quickjs.EvalModule)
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

func encodeBase64(digits string) string {
	data, _ := hex.DecodeString(digits)
	return base64.StdEncoding.EncodeToString(data)
}

// decodeBase64 passes over white space and needs no padding, as atob does.
func decodeBase64(text string) (string, error) {
	text = strings.Join(strings.Fields(text), "")
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	return hex.EncodeToString(data), err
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
