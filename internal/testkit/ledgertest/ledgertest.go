// Package ledgertest writes by hand the files that efgit keeps beside an index, for tests of their readers.
package ledgertest

import (
	"fmt"
	"strings"
)

// Withdrawing returns an efgit.json and an efgit-withdrawn.json that withdraw bodies of one cut
// from a generation or a stream. The last of them is the newest.
func Withdrawing(key string, cut int64, contentHashes ...string) (ledger, list []byte) {
	var quoted, bodies []string
	for _, contentHash := range contentHashes {
		quoted = append(quoted, fmt.Sprintf("%q", contentHash))
		bodies = append(bodies, fmt.Sprintf(`{"contentHash":%q,"cut":%d}`, contentHash, cut))
	}
	const ledgerText = `{"layout":3,"epochs":{%[1]q:1},` +
		`"withdrawals":{%[1]q:{"fromCut":%[2]d,"toCut":%[2]d,"count":%[3]d,"newest":%[4]s}}}`
	const listText = `{"contentHashes":[%s],"withdrawals":[{"key":%q,"epoch":1,"bodies":[%s]}]}`
	ledger = fmt.Appendf(nil, ledgerText, key, cut, len(bodies), bodies[len(bodies)-1])
	list = fmt.Appendf(nil, listText, strings.Join(quoted, ","), key, strings.Join(bodies, ","))
	return ledger, list
}
