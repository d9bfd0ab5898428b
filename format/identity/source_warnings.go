package identity

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// The reasons of warnings about a source. Each is a likely mistake that etherfold takes as it is, and hashes.
const (
	// MisspeltMember means that a member of the source looks misspelt. etherfold hashes the source as it is, and so
	// does efgit.
	MisspeltMember = "misspelt-member"
	// InvalidAddress means that a contract's address in the source is malformed. It is hashed as it is.
	InvalidAddress = "invalid-address"
	// InvalidChain means that the source's chainId or genesisHash is malformed. It is hashed as it is.
	InvalidChain = "invalid-chain"
)

// The members that a digest depends on.
var (
	sourceMembers   = []string{"chainId", "genesisHash", "contracts"}
	contractMembers = []string{"address", "abi", "startBlock"}
	eventMembers    = []string{"type", "name", "inputs", "anonymous", "firstBlock", "lastBlock"}
)

var (
	chainIDPattern     = regexp.MustCompile(`^[1-9][0-9]*$`)
	genesisHashPattern = regexp.MustCompile(`^0x[0-9a-fA-F]{64}$`)
)

func (s *Source) warn(reason, message string, args ...any) {
	s.Warnings = append(s.Warnings, format.Warning{Reason: reason, Message: fmt.Sprintf(message, args...)})
}

func (s *Source) warnOfChain(root *jsjson.Object) {
	// An export file has "chain" beside "chainId".
	lacking := slices.DeleteFunc(slices.Clone(sourceMembers), func(name string) bool { return root.Get(name) != nil })
	s.warnOfMembers(root, "the source", lacking)
	if !chainIDPattern.MatchString(s.ChainID) {
		s.warn(InvalidChain, "the chainId %.80q is not only decimal digits, and is hashed as it is", s.ChainID)
	}
	hash, given := root.Lookup("genesisHash")
	if given && !genesisHashPattern.MatchString(s.GenesisHash) {
		s.warn(InvalidChain, "the genesisHash %.80s is not 0x and 64 hex digits, and the digest takes it as it is",
			jsjson.Append(nil, hash))
	}
}

func (s *Source) warnOfContract(contract *jsjson.Object, name string) {
	s.warnOfMembers(contract, name, contractMembers)
	for _, item := range objects(contract, "abi") {
		// An item whose "type" is misspelt may be meant as an event.
		if kind := item.Text("type"); kind == "event" || kind == "" {
			s.warnOfMembers(item, fmt.Sprintf("event %.80s of %s", item.Text("name"), name), eventMembers)
		}
	}
}

func (s *Source) warnOfAddress(address string) {
	if !addressPattern.MatchString(address) {
		s.warn(InvalidAddress, "%.80q is not 0x and 40 hex digits, so no log has that address", address)
		return
	}
	hasOneCase := address == strings.ToLower(address) || address[2:] == strings.ToUpper(address[2:])
	if !hasOneCase && address != withChecksum(address) {
		s.warn(InvalidAddress, "the mixed case of %s is not its checksum, so a digit may be mistyped", address)
	}
}

// warnOfMembers passes over a member that resembles none of the known ones, since tools add their own.
func (s *Source) warnOfMembers(object *jsjson.Object, owner string, known []string) {
	for member := range object.All() {
		if slices.Contains(known, member) {
			continue
		}
		meant := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !resembles(member, name) })
		if len(meant) > 0 {
			s.warn(MisspeltMember, `%s has the member %.80q, which is ignored; did you mean "%s"?`,
				owner, member, strings.Join(meant, `" or "`))
		}
	}
}

// resembles is true of a slip of the keys, and of another word for the same thing, such as fromBlock for startBlock.
func resembles(member, known string) bool {
	member, known = strings.ToLower(member), strings.ToLower(known)
	for _, word := range []string{"block", "genesis"} {
		if strings.Contains(member, word) && strings.Contains(known, word) {
			return true
		}
	}
	allowedSlips := min(len(known)/3, 2)
	return levenshtein.ComputeDistance(member, known) <= allowedSlips
}
