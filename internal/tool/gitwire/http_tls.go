package gitwire

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tlsFiles are the paths of what one side of a connection trusts, and shows. Each may be empty.
type tlsFiles struct{ authorities, authorityFolder, certificate, key string }

// secure gives a client git's TLS settings for a URL, and for the proxy on the way, which may be nil.
func secure(ctx context.Context, client *http.Transport, u, proxy *url.URL, settings gitConfig) (err error) {
	file := func(variable, key string) string {
		return cmp.Or(os.Getenv(variable), configuredPath(ctx, settings.get(key)))
	}
	unverified := os.Getenv("GIT_SSL_NO_VERIFY") != "" || !isTrue(cmp.Or(settings.get("sslverify"), "true"))
	host := tlsFiles{
		authorities:     file("GIT_SSL_CAINFO", "sslcainfo"),
		authorityFolder: file("GIT_SSL_CAPATH", "sslcapath"),
		certificate:     file("GIT_SSL_CERT", "sslcert"),
		key:             file("GIT_SSL_KEY", "sslkey"),
	}
	if proxy != nil && proxy.Scheme == "https" {
		own := tlsFiles{
			authorities:     cmp.Or(file("GIT_PROXY_SSL_CAINFO", "proxysslcainfo"), host.authorities),
			authorityFolder: host.authorityFolder,
			certificate:     file("GIT_PROXY_SSL_CERT", "proxysslcert"),
			key:             file("GIT_PROXY_SSL_KEY", "proxysslkey"),
		}
		config, err := own.load(unverified)
		if err != nil {
			return err
		}
		client.DialTLSContext = (&tls.Dialer{Config: config}).DialContext // net/http uses it for the first hop alone
	}
	if u.Scheme != "https" {
		return nil
	}
	client.TLSClientConfig, err = host.load(unverified)
	if err != nil {
		return err
	}
	if pins := settings.get("pinnedpubkey"); pins != "" {
		client.TLSClientConfig.VerifyConnection = pinned(ctx, pins)
	}
	return nil
}

func (f tlsFiles) load(unverified bool) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: unverified}
	var inFolder []string
	if f.authorityFolder != "" {
		inFolder, _ = filepath.Glob(filepath.Join(f.authorityFolder, "*")) // a folder with none trusts no more
	}
	if f.authorities != "" {
		config.RootCAs = x509.NewCertPool()
		if !trust(config.RootCAs, f.authorities) {
			return nil, fmt.Errorf("no PEM certificate can be read from %s", f.authorities)
		}
	} else if len(inFolder) > 0 {
		system, _ := x509.SystemCertPool() // nil if the system has none
		config.RootCAs = cmp.Or(system, x509.NewCertPool())
	}
	for _, path := range inFolder {
		trust(config.RootCAs, path)
	}
	if f.certificate != "" {
		pair, err := tls.LoadX509KeyPair(f.certificate, cmp.Or(f.key, f.certificate))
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

const pinPrefix = "sha256//"

// pinned returns the check of http.pinnedPubkey, which is a list of hashes, or a file with a key in PEM or DER.
func pinned(ctx context.Context, pins string) func(tls.ConnectionState) error {
	if !strings.HasPrefix(pins, pinPrefix) {
		key, _ := os.ReadFile(configuredPath(ctx, pins)) // a file that cannot be read matches no host
		if block, _ := pem.Decode(key); block != nil {
			key = block.Bytes
		}
		pins = pinOf(key)
	}
	return func(state tls.ConnectionState) error {
		pin := pinOf(state.PeerCertificates[0].RawSubjectPublicKeyInfo)
		if slices.Contains(strings.Split(pins, ";"), pin) {
			return nil
		}
		return fail(reasonUntrusted, "the host's key is %s, which git's http.pinnedPubkey does not name", pin).
			suggest("Ask the host's administrator whether its key has changed.")
	}
}

func pinOf(key []byte) string {
	sum := sha256.Sum256(key)
	return pinPrefix + base64.StdEncoding.EncodeToString(sum[:])
}
