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

	"github.com/efgit/efgit/internal/tool/failure"
)

// secure gives a client git's TLS settings for a URL, and for the proxy on the way, which may be nil.
func secure(ctx context.Context, client *http.Transport, u, proxy *url.URL, settings gitConfig) error {
	file := func(variable, key string) string {
		return cmp.Or(os.Getenv(variable), configuredPath(ctx, settings.get(key)))
	}
	unverified := os.Getenv("GIT_SSL_NO_VERIFY") != "" || !isTrue(cmp.Or(settings.get("sslverify"), "true"))
	// The settings for the host and for the proxy differ in how their names start.
	load := func(variable, key string) (*tls.Config, error) {
		authorities := cmp.Or(file(variable+"CAINFO", key+"cainfo"), file("GIT_SSL_CAINFO", "sslcainfo"))
		roots, err := loadAuthorities(authorities, file("GIT_SSL_CAPATH", "sslcapath"))
		config := &tls.Config{InsecureSkipVerify: unverified, RootCAs: roots}
		certificate := file(variable+"CERT", key+"cert")
		if certificate == "" || err != nil {
			return config, err
		}
		pair, err := tls.LoadX509KeyPair(certificate, cmp.Or(file(variable+"KEY", key+"key"), certificate))
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
		return config, nil
	}
	if proxy != nil && proxy.Scheme == "https" {
		config, err := load("GIT_PROXY_SSL_", "proxyssl")
		if err != nil {
			return err
		}
		client.DialTLSContext = (&tls.Dialer{Config: config}).DialContext // net/http uses it for the first hop alone
	}
	if u.Scheme != "https" {
		return nil
	}
	config, err := load("GIT_SSL_", "ssl")
	if pins := settings.get("pinnedpubkey"); pins != "" && err == nil {
		config.VerifyConnection = pinned(ctx, pins)
	}
	client.TLSClientConfig = config
	return err
}

// loadAuthorities trusts those of a file in place of the system's, and those of a folder too. Nil is the system's.
func loadAuthorities(file, folder string) (roots *x509.CertPool, err error) {
	if file != "" {
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(readText(file))) {
			return nil, fmt.Errorf("no PEM certificate can be read from %s", file)
		}
	} else if folder != "" {
		system, _ := x509.SystemCertPool() // nil if the system has none
		roots = cmp.Or(system, x509.NewCertPool())
	}
	entries, _ := os.ReadDir(folder) // a folder with none trusts no more
	for _, entry := range entries {
		roots.AppendCertsFromPEM([]byte(readText(filepath.Join(folder, entry.Name()))))
	}
	return roots, nil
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
		return failure.New(reasonUntrusted, "the host's key is %s, which git's http.pinnedPubkey does not name", pin).
			Suggest("Ask the host's administrator whether its key has changed.")
	}
}

func pinOf(key []byte) string {
	sum := sha256.Sum256(key)
	return pinPrefix + base64.StdEncoding.EncodeToString(sum[:])
}
