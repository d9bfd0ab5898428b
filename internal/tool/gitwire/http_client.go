package gitwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/efgit/efgit/internal/tool/failure"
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
	client := &http.Transport{
		DialContext:            dialer(settings),
		WriteBufferSize:        64 << 10,
		ReadBufferSize:         64 << 10,
		OnProxyConnectResponse: checkProxyAnswer,
	}
	proxy, err := env.proxy(ctx, u, settings)
	if err == nil {
		client.Proxy = http.ProxyURL(proxy)
		err = secure(ctx, client, u, proxy, settings)
	}
	if err != nil {
		return nil, failure.New(reasonGitConfig, "%w", err).
			Suggest("Mend git's http settings, or the variable that overrides them. " + leaveToGit)
	}
	return client, nil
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

// dialer connects to the addresses that git's http.curloptResolve gives, each as [+]HOST:PORT:ADDRESS[,ADDRESS].
func dialer(settings gitConfig) func(ctx context.Context, network, place string) (net.Conn, error) {
	resolved := map[string]string{}
	for _, entry := range settings.list("curloptresolve") {
		host, rest, _ := strings.Cut(strings.ToLower(strings.TrimLeft(entry, "+-")), ":")
		port, addresses, _ := strings.Cut(rest, ":") // an entry that starts with a minus has none
		resolved[host+":"+port] = strings.NewReplacer("[", "", "]", "").Replace(addresses)
	}
	return func(ctx context.Context, network, place string) (connection net.Conn, err error) {
		host, port, _ := net.SplitHostPort(place) // net/http has joined them
		addresses := cmp.Or(resolved[strings.ToLower(place)], resolved["*:"+port], host)
		for address := range strings.SplitSeq(addresses, ",") {
			connection, err = new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(address, port))
			if err == nil {
				break
			}
		}
		return connection, err
	}
}
