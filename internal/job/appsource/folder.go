package appsource

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/efgit/efgit/internal/tool/jsjson"
)

// A folder is what has been read of a deployments folder, as hardhat-deploy and rocketh write one.
type folder struct {
	chainID, genesisHash any
	contracts            []any
	byAddress            map[string]*jsjson.Object
}

// readFolder takes the files in the order of their names, so .chainId overrules .chain.
func readFolder(dir string) (*jsjson.Object, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, unreadable(err)
	}
	f := &folder{byAddress: map[string]*jsjson.Object{}}
	for _, entry := range entries {
		if err := f.read(filepath.Join(dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	if f.chainID == nil {
		return nil, invalid(dir, "the folder has no file .chain or .chainId that gives the chain's id")
	}
	if f.contracts == nil {
		return nil, invalid(dir, `the folder has no .json file with an "address"`)
	}
	source := jsjson.NewObject("chainId", f.chainID, "contracts", f.contracts)
	if f.genesisHash != nil {
		source.Set("genesisHash", f.genesisHash)
	}
	return source, nil
}

func (f *folder) read(path string) error {
	name := filepath.Base(path)
	if name != ".chain" && name != ".chainId" && !strings.HasSuffix(name, ".json") {
		return nil
	}
	data, err := readBytes(path)
	if err != nil {
		return err
	}
	if name == ".chainId" {
		f.chainID = string(data) // etherfold does not trim it, so a line feed is part of the digest
		return nil
	}
	object, err := parseObject(path, data)
	if err != nil {
		return err
	}
	if name == ".chain" {
		f.chainID, f.genesisHash = object.Get("chainId"), object.Get("genesisHash")
		return nil
	}
	return f.addDeployment(path, object)
}

// addDeployment merges the files of one address, such as a proxy's and its implementation's.
func (f *folder) addDeployment(path string, deployment *jsjson.Object) error {
	address := deployment.Text("address")
	if address == "" {
		return nil
	}
	abi, ok := deployment.Get("abi").([]any)
	if !ok {
		return invalid(path, `it has no "abi" list`)
	}
	startBlock, err := startBlockOf(path, deployment)
	if err != nil {
		return err
	}
	contract := f.byAddress[address]
	if contract == nil {
		contract = jsjson.NewObject("address", address, "abi", abi)
		f.byAddress[address] = contract
		f.contracts = append(f.contracts, contract)
	} else {
		contract.Set("abi", withNewNames(contract.Get("abi").([]any), abi))
	}
	lowest, hasStart := contract.Get("startBlock").(float64)
	if startBlock > 0 && (!hasStart || startBlock < lowest) {
		contract.Set("startBlock", startBlock)
	}
	return nil
}

// startBlockOf returns 0 for a deployment that has no receipt.
func startBlockOf(path string, deployment *jsjson.Object) (float64, error) {
	given := deployment.Object("receipt").Get("blockNumber")
	if given == nil {
		return 0, nil
	}
	if n, whole := jsjson.Integer(given); whole && n >= 0 {
		return float64(n), nil
	}
	text, _ := given.(string)
	digits, isHex := strings.CutPrefix(text, "0x")
	n, err := strconv.ParseUint(digits, 16, 53)
	if !isHex || err != nil {
		written := jsjson.Append(nil, given)
		return 0, invalid(path, "its receipt's blockNumber, %.80s, is neither a whole number nor 0x text", written)
	}
	return float64(n), nil
}

// withNewNames adds the items whose names the ABI lacks. Like etherfold, it thus loses a later overload.
func withNewNames(abi, more []any) []any {
	nameOf := func(value any) string {
		item, _ := value.(*jsjson.Object)
		return string(jsjson.Append(nil, item.Get("name")))
	}
	taken := map[string]bool{}
	for _, item := range abi {
		taken[nameOf(item)] = true
	}
	for _, item := range more {
		if name := nameOf(item); !taken[name] {
			taken[name] = true
			abi = append(abi, item)
		}
	}
	return abi
}
