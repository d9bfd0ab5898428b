package gitwire

import (
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
)

// IsRemote reports whether a location is the name of one of this clone's remotes.
func IsRemote(ctx context.Context, location string) bool {
	config, _ := loadConfig(ctx) // Open reports a configuration that cannot be read
	if slices.Contains(config.remotes(), location) {
		return true
	}
	address, err := unconfiguredRemote(ctx, location)
	return err != nil || address != location
}

// IsFamiliar reports whether a location leads to no host but those of this clone's remotes and the CI job's server.
func IsFamiliar(ctx context.Context, location string) bool {
	if IsPath(location) {
		return true // or a remote's name: only git's own configuration can lead from it to a host
	}
	config, _ := loadConfig(ctx) // Open reports a configuration that cannot be read
	familiar := []string{httpOrigin(os.Getenv("GITHUB_SERVER_URL")), httpOrigin(os.Getenv("CI_SERVER_URL"))}
	for _, remote := range config.remotes() {
		for _, address := range append(config.list("remote."+remote+".url"), config.list("remote."+remote+".pushurl")...) {
			familiar = append(familiar, webOrigin(address))
		}
	}
	host := webOrigin(location)
	return host != "" && slices.Contains(familiar, host)
}

// webOrigin returns the origin of an HTTP(S) address, or the HTTPS origin of an SSH address's host, or "".
func webOrigin(address string) string {
	var authority string
	if parts := schemeAddress.FindStringSubmatch(address); parts != nil {
		if !strings.Contains(strings.ToLower(parts[1]), "ssh") {
			return httpOrigin(address)
		}
		authority = unescape(parts[2])
	} else if scp := scpAddress.FindStringSubmatch(address); scp != nil {
		authority = scp[1]
	}
	if authority == "" || IsPath(address) || helperAddress.MatchString(address) {
		return ""
	}
	quiet := environment{Options: Options{}.withDefaults()}
	return origin(&url.URL{Scheme: "https", Host: quiet.parseServer(authority, "").host})
}
