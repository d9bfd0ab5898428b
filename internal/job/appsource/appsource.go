// Package appsource reads what --source names: the chain and the contracts that an app indexes.
// It takes what `etherfold build --deployments` takes, by the same rules, so that both get the same stream.
package appsource

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// maxFileSize is far above that of any contract's deployment.
const maxFileSize = 64 << 20

// A Source is an app's source, with its warnings.
type Source struct {
	*identity.Source
	// JSON is the source itself, as etherfold's variable INDEXING_SOURCE takes it.
	JSON []byte
	// AnyAddress says that its "contracts" is one ABI with no address, which --deployments cannot read.
	AnyAddress bool
}

// Load reads a source file or a deployments folder.
// What cannot be read is refused as [format.Usage], and what is no source as [identity.ParseSource] refuses it.
func Load(path string) (*Source, error) {
	read := readFile
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		read = readFolder
	}
	root, err := read(path)
	if err != nil {
		return nil, err
	}
	asWritten, err := identity.ParseSource(jsjson.Append(nil, root))
	if refusal, ok := errors.AsType[*format.Refusal](err); ok {
		refusal.Problem = path + ": " + refusal.Problem
	}
	if err != nil {
		return nil, err
	}
	// etherfold's --deployments takes only these members. An export file has more, such as "name".
	taken := jsjson.Append(nil, root.Only("chainId", "genesisHash", "contracts"))
	s, err := identity.ParseSource(taken)
	if err != nil {
		return nil, err
	}
	s.Warnings = asWritten.Warnings // a member that is dropped may be a misspelt one
	for i := range s.Warnings {
		s.Warnings[i].Message = path + ": " + s.Warnings[i].Message
	}
	return &Source{Source: s, JSON: taken, AnyAddress: root.Object("contracts") != nil}, nil
}

// readFile turns contracts that are listed by name, as deployment tools export them, into a list.
func readFile(path string) (*jsjson.Object, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	root, err := parseObject(path, withoutTypeScript(data))
	if err != nil {
		return nil, err
	}
	byName := root.Object("contracts")
	_, isOneContract := byName.Get("abi").([]any)
	if byName == nil || isOneContract {
		return root, nil
	}
	var contracts []any
	for name, value := range byName.All() {
		contract, _ := value.(*jsjson.Object)
		if contract.Get("address") == nil {
			return nil, invalid(path, `its contract %.80q has no "address"`, name)
		}
		contracts = append(contracts, contract)
	}
	if contracts == nil {
		return nil, invalid(path, `its "contracts" is empty`)
	}
	root.Set("contracts", contracts)
	return root, nil
}

// withoutTypeScript removes what the deployment tools write around the JSON in a .ts file.
func withoutTypeScript(data []byte) []byte {
	inside, starts := bytes.CutPrefix(bytes.Trim(data, "\ufeff \t\r\n"), []byte("export default "))
	inside, ends := bytes.CutSuffix(inside, []byte(" as const;"))
	if starts && ends {
		return inside
	}
	return data
}

func readBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(data) > maxFileSize {
		return nil, format.Refuse(format.Usage, "the source %s is larger than %d MiB", path, maxFileSize>>20)
	}
	return data, nil
}

// parseObject returns nil for JSON that is not an object.
func parseObject(path string, data []byte) (*jsjson.Object, error) {
	value, err := jsjson.Parse(data, format.Limits{}.OrDefault().Depth)
	if err != nil {
		return nil, invalid(path, "it is not JSON (%v)", err)
	}
	object, _ := value.(*jsjson.Object)
	return object, nil
}

func unreadable(cause error) error {
	return format.Refuse(format.Usage, "cannot read the source: %v", cause)
}

func invalid(path, why string, args ...any) error {
	return format.Refuse(identity.InvalidSource, "%s: the source is not valid: "+why, append([]any{path}, args...)...).
		Suggest(`Give a JSON file with the app's "chainId" and "contracts", or one network's deployments folder.`)
}
