package produce

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/format/seed"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/ledger"
	"github.com/efgit/efgit/internal/testkit/ledgertest"
	"github.com/efgit/efgit/verify"
)

// A seedSite has files by path. One that is nil fails as a host does.
type seedSite map[string][]byte

var errHost = errors.New("502 Bad Gateway")

func (s seedSite) Open(_ context.Context, path string) (io.ReadCloser, error) {
	data, exists := s[path]
	switch {
	case !exists:
		return nil, fs.ErrNotExist
	case data == nil:
		return nil, errHost
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

const seedPath = "seed.json"

// siteWith returns a site whose entry is true of a seed, whatever else is wrong with that.
func siteWith(t *testing.T, document string) (seedSite, index.Seed) {
	t.Helper()
	head := must(seed.ReadHead(strings.NewReader(document), format.Limits{}))(t)
	sum := sha256.Sum256([]byte(document))
	e := index.Seed{Stream: head.Stream, ContentHash: format.ContentHash(sum[:]), Events: head.Events}
	e.Coverage = index.Coverage{FromBlock: int64(head.FromBlock), ToBlock: int64(head.ToBlock)}
	const text = `{"format":1,"snapshots":{},"seeds":{%[1]q:{"stream":%[1]q,"body":%q,"contentHash":%q,` +
		`"coverage":{"fromBlock":%d,"toBlock":%d},"events":%d,"savedAt":"2026-09-01T00:00:00.000Z"}}}`
	from, to := e.Coverage.FromBlock, e.Coverage.ToBlock
	listing := fmt.Appendf(nil, text, e.Stream, seedPath, e.ContentHash, from, to, e.Events)
	return seedSite{index.FileName: listing, seedPath: []byte(document)}, e
}

func seedOfSample(t *testing.T, path string) string {
	t.Helper()
	body, _, err := planOf(t, path, Options{Seed: true}).Offer().Seeds[0].Make(t.Context())
	check(t, err)
	return string(inflated(t, body))
}

func TestASeedBecomesTheStreamThatItWasMadeFrom(t *testing.T) {
	sample, folded := newSample(t, 3)
	execSQL(t, sample.Path, `UPDATE _emissions SET topic0 = NULL, topic1 = NULL WHERE seq = 3;
		UPDATE _emissions SET topic2 = '0xAB', topic3 = 'é"''' WHERE seq = 4`)
	document := seedOfSample(t, sample.Path)
	members, events, _ := strings.Cut(document[1:len(document)-1], `,"eventStream"`)
	for _, document := range []string{document, "\ufeff{\"eventStream\"" + events + ",\r\n" + members + "}\n"} {
		site, _ := siteWith(t, document)
		path := newPath(t)
		must(RebuildFromSeed(t.Context(), path, site, SeedRebuildOptions{}))(t)
		const columns = `removed, alive, blockNumber, blockHash, logIndex, transactionHash, transactionIndex, blockTimestamp,
			address, topic0, topic1, topic2, topic3, data FROM _emissions`
		const coverage = `SELECT indexer, stream, source, config, startBlock, %d, startBlock, %d FROM _stream_coverage`
		want := answers(t, sample.Path,
			`SELECT indexer, stream, row_number() OVER (ORDER BY seq), `+columns+` WHERE alive ORDER BY seq`,
			fmt.Sprintf(coverage, folded.Tip, folded.Cut), `SELECT * FROM _generation_streams`)
		got := answers(t, path, `SELECT indexer, stream, seq, `+columns,
			`SELECT * FROM _stream_coverage`, `SELECT * FROM _generation_streams`,
			`SELECT * FROM _generations`, `SELECT * FROM _generation_slots`, `SELECT * FROM _meta`)
		if got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		expectFiles(t, path, 1)
	}
}

func TestADatabaseFromASeedHasEtherfoldsTables(t *testing.T) {
	sample, _ := newSample(t, 1)
	site, _ := siteWith(t, seedOfSample(t, sample.Path))
	path, vector := newPath(t), filepath.Join(t.TempDir(), "vector.db")
	must(RebuildFromSeed(t.Context(), path, site, SeedRebuildOptions{}))(t)
	execSQL(t, vector, string(must(os.ReadFile("../testdata/vectors/seed/reorged.sql"))(t)))
	const schema = `SELECT name, replace(replace(replace(sql, char(10), ''), char(9), ''), ' ', '') FROM sqlite_master ORDER BY name`
	if got, want := answers(t, path, schema), answers(t, vector, schema); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASeedThatAFoldCouldNotTrustIsRefused(t *testing.T) {
	sample, folded := newSample(t, 2)
	document := seedOfSample(t, sample.Path)
	source := must(identity.ParseSource(must(os.ReadFile(folded.Source))(t)))(t)
	// edit replaces the last match, which is read after most rows have been written.
	edit := func(pattern, with string) string {
		matches := regexp.MustCompile(pattern).FindAllStringIndex(document, -1)
		last := matches[len(matches)-1]
		return document[:last[0]] + with + document[last[1]:]
	}
	plain := identity.Config{}.WithFinality(12)
	filtered := must(identity.ParseConfig([]byte(`{"finality":12,"parse":{}}`)))(t)
	withFilters := strings.NewReplacer(plain.String(), filtered.String(), plain.Hash(), filtered.Hash(),
		folded.Stream, identity.Stream(source.Hashes, filtered))
	for name, c := range map[string]struct{ document, want, says string }{
		"no timestamp":     {edit(`,"blockTimestamp":\d+`, ``), UnusableSeed, "blockTimestamp"},
		"a null address":   {edit(`"address":"\w+"`, `"address":null`), UnusableSeed, "address"},
		"a fraction":       {edit(`"transactionIndex":\d+`, `"transactionIndex":0.5`), UnusableSeed, "transactionIndex"},
		"five topics":      {edit(`"topics":\[`, `"topics":["1","2","3",`), UnusableSeed, "topics"},
		"not an object":    {edit(`\]\}$`, `,7]}`), UnusableSeed, "blockNumber"},
		"filters":          {withFilters.Replace(document), UnusableSeed, "only a finality"},
		"half a block":     {edit(`"chainHeadAtCapture":\d+`, `"chainHeadAtCapture":2000000.5`), UnusableSeed, "block numbers"},
		"a retraction":     {edit(`"removed":false`, `"removed":{}`), seed.Incoherent, "retraction"},
		"out of order":     {edit(`"logIndex":\d+`, `"logIndex":0`), seed.Incoherent, "does not come after"},
		"past its end":     {edit(`"toBlock":\d+`, `"toBlock":1001800`), seed.Incoherent, "outside the coverage"},
		"a late start":     {edit(`"fromBlock":\d+`, `"fromBlock":1000001`), verify.DoesNotReachBack, "1000000"},
		"blocks not final": {edit(`"chainHeadAtCapture":\d+`, `"chainHeadAtCapture":0`), verify.InsideReorgWindow, ""},
	} {
		t.Run(name, func(t *testing.T) {
			site, _ := siteWith(t, c.document)
			path := newPath(t)
			_, err := RebuildFromSeed(t.Context(), path, site, SeedRebuildOptions{})
			if format.Reason(err) != c.want || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %v, want %s that says %q", err, c.want, c.says)
			}
			expectFiles(t, path, 0)
		})
	}
}

func TestTheSourceDecidesWhereASeedMustStart(t *testing.T) {
	events := seed.Head{Source: []identity.SourceHash{{StartBlock: 0}, {StartBlock: 300}, {StartBlock: 200}}}
	if got := events.FirstEventBlock(); got != 200 {
		t.Errorf("without a source: got %d, want 200", got)
	}
	sample, folded := newSample(t, 1)
	late := strings.Replace(seedOfSample(t, sample.Path), `"fromBlock":1000000`, `"fromBlock":1000001`, 1)
	head := must(seed.ReadHead(strings.NewReader(late), format.Limits{}))(t)
	source := must(identity.ParseSource(must(os.ReadFile(folded.Source))(t)))(t)
	for fromBlock, want := range map[int64]string{1000000: verify.DoesNotReachBack, 1000001: ""} {
		source.FromBlock = fromBlock
		_, err := usableOrigin(head, SeedRebuildOptions{Source: source})
		wantRefusal(t, err, want)
	}
}

func TestOnlyASiteThatWasReadHasNoSeed(t *testing.T) {
	sample, _ := newSample(t, 1)
	document := seedOfSample(t, sample.Path)
	withdraw := func(site seedSite, e index.Seed, contentHashes ...string) {
		ledgerText, withdrawals := ledgertest.Withdrawing(e.Stream, e.Coverage.ToBlock, contentHashes...)
		site[layout.LedgerName], site[layout.WithdrawnName] = ledgerText, withdrawals
	}
	other := format.ContentHash(make([]byte, sha256.Size))
	const failed = format.Unexplained
	for name, c := range map[string]struct {
		spoil func(seedSite, index.Seed)
		want  string // "" if it is rebuilt
	}{
		"no index":          {func(s seedSite, _ index.Seed) { delete(s, index.FileName) }, NoSeed},
		"no body":           {func(s seedSite, _ index.Seed) { delete(s, seedPath) }, verify.BodyMissing},
		"another body":      {func(s seedSite, _ index.Seed) { s[seedPath] = []byte(document + " ") }, verify.HashMismatch},
		"the index fails":   {func(s seedSite, _ index.Seed) { s[index.FileName] = nil }, failed},
		"the body fails":    {func(s seedSite, _ index.Seed) { s[seedPath] = nil }, failed},
		"the ledger fails":  {func(s seedSite, _ index.Seed) { s[layout.LedgerName] = nil }, failed},
		"a broken ledger":   {func(s seedSite, _ index.Seed) { s[layout.LedgerName] = []byte("{") }, ledger.Unreadable},
		"withdrawn":         {func(s seedSite, e index.Seed) { withdraw(s, e, e.ContentHash) }, WithdrawnSeed},
		"withdrawn earlier": {func(s seedSite, e index.Seed) { withdraw(s, e, e.ContentHash, other) }, WithdrawnSeed},
		"another withdrawn": {func(s seedSite, e index.Seed) { withdraw(s, e, other) }, ""},
		"an entry that claims more": {func(s seedSite, _ index.Seed) {
			s[index.FileName] = bytes.Replace(s[index.FileName], []byte(`"toBlock":`), []byte(`"toBlock":1`), 1)
		}, verify.EntryMismatch},
	} {
		site, entry := siteWith(t, document)
		c.spoil(site, entry)
		got := ""
		if _, err := RebuildFromSeed(t.Context(), newPath(t), site, SeedRebuildOptions{}); err != nil {
			got = format.Explain(err).Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
