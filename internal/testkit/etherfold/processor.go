package etherfold

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/format/snapshot"
)

const entities = `[{name:"account",id:"id",fields:{logs:"integer",total:"integer"}}]`

var accountEntity = snapshot.Declaration{Name: "account", ID: []string{"id"}, Fields: []snapshot.Field{
	{Name: "logs", Storage: snapshot.Integer},
	{Name: "total", Storage: snapshot.Integer},
}}

// Bundle returns a processor bundle. Each number gives other rows.
func Bundle(n int) []byte {
	return fmt.Appendf(nil, "var v=%d,p={entities:%s,v},f=()=>p;export{f as createProcessor};\n", n, entities)
}

// An Account is the fields of one row.
type Account struct{ Logs, Total int64 }

// accountOf returns the id of the row that a log changes.
func accountOf(log seed.Event) string {
	topic := log.Topics[len(log.Topics)-1]
	return "0x" + topic[len(topic)-40:]
}

// after is the handler of every bundle and every event. A lost log changes a row for good.
func (a Account) after(log seed.Event, bundle []byte) Account {
	sum := sha256.Sum256(bundle)
	amount, _ := strconv.ParseInt(log.Data[len(log.Data)-4:], 16, 64)
	return Account{a.Logs + 1, a.Total + amount*int64(binary.BigEndian.Uint16(sum[:]))}
}

// Rows returns, by id, the rows that a bundle should have at a block. The source is a file or a deployments folder.
func (c *Chain) Rows(bundle []byte, source string, at int64) (map[string]Account, error) {
	parsed, err := loadSource(source, "")
	if err != nil {
		return nil, err
	}
	rows := map[string]Account{}
	for _, log := range wanted(parsed, c.logs(Node{}, filterOf(parsed, parsed.FromBlock, at))) {
		rows[accountOf(log)] = rows[accountOf(log)].after(log, bundle)
	}
	return rows, nil
}

// Check compares the output of "efgit show --json" with [Chain.Rows].
func (c *Chain) Check(bundle []byte, source string, at int64, shown []byte) error {
	want, err := c.Rows(bundle, source, at)
	if err != nil {
		return err
	}
	got := map[string]Account{}
	for text := range bytes.Lines(shown) {
		var line struct {
			Row struct {
				ID string
				Account
			}
		}
		if err := json.Unmarshal(text, &line); err != nil {
			return err
		}
		got[line.Row.ID] = line.Row.Account
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the rows at block %d are wrong:\n got %v\nwant %v", at, got, want)
	}
	return nil
}
