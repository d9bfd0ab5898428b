package gitwire

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// forURL returns the http.NAME and http.URL.NAME settings that apply, keyed by NAME, the closest match last.
// Git's own --get-urlmatch would give only the last of several extra headers.
func (c gitConfig) forURL(u *url.URL, user string) gitConfig {
	type match struct {
		setting
		closeness int
	}
	var matches []match
	for _, s := range c {
		if pattern, name, ok := s.subsection("http"); ok {
			if n := closeness(pattern, u, user); n >= 0 {
				matches = append(matches, match{setting{name, s.value}, n})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.closeness - b.closeness })
	var settings gitConfig
	for _, m := range matches {
		settings = append(settings, m.setting)
	}
	return settings
}

// closeness is negative if the pattern does not match, and otherwise grows with the length of what it names.
func closeness(pattern string, u *url.URL, user string) int {
	if pattern == "" {
		return 0
	}
	p, err := url.Parse(pattern)
	if err != nil || p.User != nil && p.User.Username() != user {
		return -1
	}
	// A star stands for one label, as it does for one element of a path.
	labels := strings.NewReplacer(".", "/")
	hostMatches, _ := path.Match(labels.Replace(origin(p)), labels.Replace(origin(u)))
	folder := strings.TrimSuffix(p.Path, "/") + "/"
	if !hostMatches || !strings.HasPrefix(u.Path+"/", folder) {
		return -1
	}
	return len(p.Hostname())<<16 + len(folder)<<1 + min(len(p.User.Username()), 1)
}

// extraHeaders keeps only the last Authorization, since hosts refuse two.
func (env environment) extraHeaders(settings gitConfig) http.Header {
	header := http.Header{}
	for _, line := range settings.all("extraheader") {
		name, value, ok := strings.Cut(line, ":")
		switch value = strings.TrimSpace(value); {
		case !ok:
			clear(header) // an empty value starts the list again
		case strings.EqualFold(name, "Authorization"):
			env.hideAuthorization(value)
			header.Set(name, value)
		default:
			env.hideIfToken(value)
			header.Add(name, value)
		}
	}
	return header
}

func (env environment) httpClient(u *url.URL, settings gitConfig) (*http.Transport, error) {
	proxy, proxyErr := env.proxy(u, settings)
	secure, tlsErr := tlsConfig(u, settings)
	if err := cmp.Or(proxyErr, tlsErr); err != nil {
		return nil, fail(
			reasonGitConfig,
			"%w",
			err,
		).suggest("Mend git's http settings, or the variable that overrides them.")
	}
	return &http.Transport{
		Proxy: http.ProxyURL(proxy), TLSClientConfig: secure, WriteBufferSize: 64 << 10, ReadBufferSize: 64 << 10,
		OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode == http.StatusProxyAuthRequired || response.StatusCode == http.StatusForbidden {
				return proxyRefused(response)
			}
			return nil
		},
	}, nil
}

// proxy chooses as git does. Go's own choice knows neither git's settings nor ALL_PROXY, and exempts loopback.
func (env environment) proxy(u *url.URL, settings gitConfig) (*url.URL, error) {
	variable := func(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))) }
	choices := slices.Concat(
		[]string{cmp.Or(variable(u.Scheme+"_proxy"), variable("all_proxy"))},
		settings.all("proxy"), env.config.all("remote."+env.location+".proxy"))
	address := choices[len(choices)-1]
	if address == "" || exempt(u.Hostname(), variable("no_proxy")) {
		return nil, nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("the proxy's URL is not valid") // err would quote its password
	}
	env.hideUserinfo(proxy.User)
	return proxy, nil
}

func exempt(host, noProxy string) bool {
	address, _ := netip.ParseAddr(host) // no network contains the zero value
	return slices.ContainsFunc(
		strings.Fields(strings.ReplaceAll(strings.ToLower(noProxy), ",", " ")),
		func(entry string) bool {
			network, _ := netip.ParsePrefix(entry)
			return entry == "*" || network.Contains(address) ||
				strings.HasSuffix("."+strings.ToLower(host), "."+strings.TrimPrefix(entry, "."))
		},
	)
}

func tlsConfig(u *url.URL, settings gitConfig) (*tls.Config, error) {
	if u.Scheme != "https" {
		return nil, nil
	}
	file := func(variable, key string) string { return cmp.Or(os.Getenv(variable), expandHome(settings.get(key))) }
	config := &tls.Config{
		InsecureSkipVerify: os.Getenv("GIT_SSL_NO_VERIFY") != "" || !isTrue(cmp.Or(settings.get("sslverify"), "true")),
	}
	var authorities []string
	if folder := file("GIT_SSL_CAPATH", "sslcapath"); folder != "" {
		authorities, _ = filepath.Glob(filepath.Join(folder, "*")) // a folder with none trusts no more
	}
	if bundle := file("GIT_SSL_CAINFO", "sslcainfo"); bundle != "" {
		config.RootCAs = x509.NewCertPool()
		if !trust(config.RootCAs, bundle) {
			return nil, fmt.Errorf("no PEM certificate can be read from %s", bundle)
		}
	} else if len(authorities) > 0 {
		system, _ := x509.SystemCertPool() // nil if the system has none
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
	}
	for _, path := range authorities {
		trust(config.RootCAs, path)
	}
	if certificate := file("GIT_SSL_CERT", "sslcert"); certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, cmp.Or(file("GIT_SSL_KEY", "sslkey"), certificate))
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func trust(pool *x509.CertPool, path string) bool {
	return pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(readLine(path), "\ufeff")))
}
