package ledger

import (
	"bytes"
	"encoding/json"
)

// unknownMembers are the members of one JSON object that this release does not
// know, and those of the objects inside it. A later release may depend on them.
type unknownMembers struct {
	own    map[string]json.RawMessage
	inside map[string]unknownMembers
	// contentHash is set if the object describes one body. What it says is then untrue of any other.
	contentHash json.RawMessage
}

// membersOf returns the members of a JSON object; nil for any other value.
func membersOf(value json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		return nil
	}
	return members
}

// findUnknown compares an object as it was read with the same object as this release would write it.
func findUnknown(read, known json.RawMessage) unknownMembers {
	knownMembers := membersOf(known)
	if knownMembers == nil {
		return unknownMembers{}
	}
	found := unknownMembers{
		own:         map[string]json.RawMessage{},
		inside:      map[string]unknownMembers{},
		contentHash: knownMembers["contentHash"],
	}
	for name, value := range membersOf(read) {
		knownValue, isKnown := knownMembers[name]
		if !isKnown {
			found.own[name] = value
		} else if inner := findUnknown(value, knownValue); !inner.isEmpty() {
			found.inside[name] = inner
		}
	}
	return found
}

func (u unknownMembers) isEmpty() bool { return len(u.own)+len(u.inside) == 0 }

// addTo returns an object with the unknown members put back. Those of an object that is gone go with it.
func (u unknownMembers) addTo(object json.RawMessage) json.RawMessage {
	if u.isEmpty() {
		return object
	}
	members := membersOf(object)
	if members == nil || !bytes.Equal(members["contentHash"], u.contentHash) {
		return object
	}
	for name, value := range u.own {
		if _, taken := members[name]; !taken {
			members[name] = value
		}
	}
	for name, inner := range u.inside {
		if value, exists := members[name]; exists {
			members[name] = inner.addTo(value)
		}
	}
	merged, _ := json.Marshal(members) // each value is valid JSON
	return merged
}
