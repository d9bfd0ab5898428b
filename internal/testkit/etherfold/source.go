package etherfold

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/tool/jsjson"
)

// Source returns a source of n contracts, from 1. Each number is another stream, with more logs.
func Source(n int) []byte {
	const contract = `{"address":"0x%040x","startBlock":%d,"abi":[{"type":"event","name":"Paid","inputs":[` +
		`{"name":"account","type":"address","indexed":true},{"name":"amount","type":"uint256","indexed":false}]}]}`
	contracts := make([]string, n)
	for i := range contracts {
		contracts[i] = fmt.Sprintf(contract, 0x1001+i, FirstBlock)
	}
	return fmt.Appendf(nil, `{"chainId":"%d","contracts":[%s]}`+"\n", chainID, strings.Join(contracts, ","))
}

// loadSource reads -d, or else INDEXING_SOURCE. It does not share efgit's reader of deployments, which it is a check on.
func loadSource(deployments, variable string) (*identity.Source, error) {
	if deployments == "" && variable == "" {
		return nil, errors.New("no contracts to index: give --deployments or INDEXING_SOURCE")
	}
	if deployments == "" {
		return identity.ParseSource([]byte(variable))
	}
	read := readSourceFile
	if info, err := os.Stat(deployments); err == nil && info.IsDir() {
		read = readDeployments
	}
	source, err := read(deployments)
	if err != nil {
		return nil, err
	}
	return identity.ParseSource(jsjson.Append(nil, source))
}

func readObject(path string) (*jsjson.Object, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	value, err := jsjson.Parse(text, 100)
	object, _ := value.(*jsjson.Object)
	return object, err
}

func newSource(chain *jsjson.Object, contracts []any) *jsjson.Object {
	source := jsjson.NewObject("chainId", chain.Get("chainId"), "contracts", contracts)
	if genesis := chain.Get("genesisHash"); genesis != nil {
		source.Set("genesisHash", genesis)
	}
	return source
}

func readSourceFile(path string) (*jsjson.Object, error) {
	file, err := readObject(path)
	if err != nil {
		return nil, err
	}
	contracts, _ := file.Get("contracts").([]any)
	for _, contract := range file.Object("contracts").All() {
		contracts = append(contracts, contract)
	}
	return newSource(file, contracts), nil
}

// readDeployments does not merge files that have the same address, and says so.
func readDeployments(folder string) (*jsjson.Object, error) {
	chain, err := readObject(filepath.Join(folder, ".chain"))
	if err != nil {
		chain = jsjson.NewObject()
	}
	if id, err := os.ReadFile(filepath.Join(folder, ".chainId")); err == nil {
		chain.Set("chainId", string(id))
	}
	if chain.Get("chainId") == nil {
		return nil, errors.New("invalid chainId: undefined")
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var contracts, addresses []any
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		file, err := readObject(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		address := file.Get("address")
		if slices.Contains(addresses, address) {
			return nil, fmt.Errorf("the stand-in cannot merge the two deployments of %v", address)
		}
		if address != nil {
			contracts, addresses = append(contracts, contractOf(file)), append(addresses, address)
		}
	}
	return newSource(chain, contracts), nil
}

func contractOf(deployment *jsjson.Object) *jsjson.Object {
	contract := jsjson.NewObject("address", deployment.Get("address"), "abi", deployment.Get("abi"))
	number, _ := json.Marshal(deployment.Object("receipt").Get("blockNumber"))
	if block, _ := strconv.ParseInt(strings.Trim(string(number), `"`), 0, 64); block != 0 {
		contract.Set("startBlock", float64(block))
	}
	return contract
}

func filterOf(source *identity.Source, from, to int64) filter {
	var addresses, topics []string
	for _, event := range source.Events {
		addresses, topics = append(addresses, strings.ToLower(event.Address)), append(topics, event.Topic0)
	}
	slices.Sort(addresses)
	slices.Sort(topics)
	return filter{quantity(from), quantity(to), slices.Compact(addresses), [][]string{slices.Compact(topics)}}
}

// wanted drops the logs that a filter lets through and the source does not name.
func wanted(source *identity.Source, logs []seed.Event) []seed.Event {
	return slices.DeleteFunc(logs, func(log seed.Event) bool {
		return !slices.ContainsFunc(source.Events, func(e identity.Event) bool {
			inRange := log.BlockNumber >= e.FirstBlock && (e.LastBlock == nil || log.BlockNumber <= *e.LastBlock)
			return inRange && strings.EqualFold(e.Address, log.Address) && e.Topic0 == log.Topics[0]
		})
	})
}
