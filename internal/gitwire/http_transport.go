package gitwire

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// APITransport returns a transport for the API of the forge that hosts a repository, given by its web
// address. It trusts the authorities, and uses the proxy, that git does for that repository.
func APITransport(ctx context.Context, api, repository string) (*http.Transport, error) {
	config, err := loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	var urls []*url.URL
	for _, address := range []string{api, repository, repository + ".git"} {
		u, err := url.Parse(address)
		if err != nil {
			return nil, err
		}
		urls = append(urls, u)
	}
	env := environment{Options: Options{}.withDefaults(), config: config}
	for _, remote := range config.remotes() {
		onForge := httpOrigin(config.insteadOf(config.get("remote."+remote+".url"))) == httpOrigin(repository)
		if onForge && env.location == "" {
			env.location = remote // for remote.NAME.proxy
		}
	}
	return env.httpClient(ctx, urls[0], config.forURLs("", urls...))
}

func (env environment) httpClient(ctx context.Context, u *url.URL, settings gitConfig) (*http.Transport, error) {
	proxy, proxyErr := env.proxy(ctx, u, settings)
	secure, tlsErr := tlsConfig(u, settings)
	if err := cmp.Or(proxyErr, tlsErr); err != nil {
		return nil, fail(reasonGitConfig, "%w", err).
			suggest("Mend git's http settings, or the variable that overrides them.")
	}
	return &http.Transport{
		Proxy:                  http.ProxyURL(proxy),
		TLSClientConfig:        secure,
		WriteBufferSize:        64 << 10,
		ReadBufferSize:         64 << 10,
		OnProxyConnectResponse: checkProxyAnswer,
	}, nil
}

func checkProxyAnswer(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusProxyAuthRequired || response.StatusCode == http.StatusForbidden {
		return proxyRefused(response)
	}
	return nil
}

// proxy chooses as git does. Go's own choice knows neither git's settings nor ALL_PROXY, and exempts loopback.
func (env environment) proxy(ctx context.Context, u *url.URL, settings gitConfig) (*url.URL, error) {
	variable := func(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))) }
	forScheme := os.Getenv("http_proxy") // git ignores HTTP_PROXY, which a request can set in a CGI program
	if u.Scheme == "https" {
		forScheme = variable("https_proxy")
	}
	choices := []string{cmp.Or(forScheme, variable("all_proxy"))}
	choices = append(choices, settings.all("proxy")...)
	choices = append(choices, env.config.all("remote."+env.location+".proxy")...)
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
	if !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, fmt.Errorf("efgit cannot use a proxy over %s://", proxy.Scheme)
	}
	if _, hasPassword := proxy.User.Password(); proxy.User != nil && !hasPassword {
		fields, _ := fillCredential(ctx, proxy, proxy.User.Username(), nil)
		proxy.User = url.UserPassword(proxy.User.Username(), fields["password"])
	}
	if proxy.Port() == "" && proxy.Scheme != "https" {
		proxy.Host = net.JoinHostPort(proxy.Hostname(), "1080") // curl's default
	}
	env.hideUserinfo(proxy)
	return proxy, nil
}

func exempt(host, noProxy string) bool {
	host = strings.ToLower(host)
	address, _ := netip.ParseAddr(host) // no network contains the zero value
	entries := strings.Fields(strings.ReplaceAll(strings.ToLower(noProxy), ",", " "))
	return slices.ContainsFunc(entries, func(entry string) bool {
		network, _ := netip.ParsePrefix(entry)
		inDomain := strings.HasSuffix("."+host, "."+strings.TrimPrefix(entry, "."))
		return entry == "*" || inDomain || network.Contains(address)
	})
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
	return pool.AppendCertsFromPEM([]byte(readText(path)))
}
