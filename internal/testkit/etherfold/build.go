package etherfold

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format/identity"
	"github.com/efgit/efgit/format/snapshot"
	"github.com/efgit/efgit/testrepos"
)

// A run is one "etherfold build".
type run struct {
	testrepos.Processor
	path     string
	override bool
	node     client
	out      io.Writer

	self generation
	db   *sql.DB // for reading. Each write is a testrepos.Fold
}

func build(args []string, getenv func(string) string, out io.Writer) error {
	r, err := configure(args, getenv, out)
	if err != nil {
		return err
	}
	r.self = generation{identity.Stream(r.Source.Hashes, r.Config), identity.Processor(r.Bundle)}
	r.db, err = sql.Open("sqlite", r.path)
	if err != nil {
		return err
	}
	defer r.db.Close()
	slots, err := r.register()
	if err != nil {
		return err
	}
	if err := r.fetch(slots); err != nil {
		return err
	}
	return r.fold(slots)
}

func configure(args []string, getenv func(string) string, out io.Writer) (*run, error) {
	r := &run{out: out}
	flags := flag.NewFlagSet("etherfold build", flag.ContinueOnError)
	option := func(value string, names ...string) *string {
		for _, name := range names {
			flags.StringVar(&value, name, value, "")
		}
		return &value
	}
	bundle, deployments := option("", "p", "processor"), option("", "d", "deployments")
	store, db := option("", "store"), option(getenv("DB"), "db")
	node := option(getenv("ETH_NODE_URI"), "n", "node-url")
	indexer := option(cmp.Or(getenv("INDEXER_NAME"), "default"), "indexer")
	option("", "rps")
	flags.BoolVar(&r.override, "override", false, "")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("too many arguments: %q", flags.Args())
	case *store != "sqlite":
		return nil, errors.New("--store sqlite is required")
	case !strings.HasPrefix(*db, "file:"):
		return nil, errors.New("--db needs a libSQL URL, such as file:./etherfold.db")
	case *node == "":
		return nil, errors.New("--node-url or ETH_NODE_URI is required")
	}
	finality, finalityErr := strconv.ParseInt(cmp.Or(getenv("STREAM_FINALITY"), "17"), 10, 64)
	code, codeErr := os.ReadFile(*bundle)
	source, sourceErr := loadSource(*deployments, getenv("INDEXING_SOURCE"))
	if err := errors.Join(finalityErr, codeErr, sourceErr); err != nil {
		return nil, err
	}
	if !bytes.Contains(code, []byte(entities)) {
		return nil, errors.New("the stand-in folds only the bundles that \"etherfold bundle\" prints")
	}
	r.path, r.node = strings.TrimPrefix(*db, "file:"), newClient(*node, out)
	r.Processor = testrepos.Processor{
		Indexer:  *indexer,
		Bundle:   code,
		Entities: []snapshot.Declaration{accountEntity},
		Source:   source,
		Config:   identity.Config{}.WithFinality(finality),
	}
	return r, nil
}

// write runs one transaction, which leaves the registry's slots as given.
func (r *run) write(s slots, change func(f *testrepos.Fold)) error {
	f, err := testrepos.OpenFold(r.path, r.Processor)
	if err != nil {
		return err
	}
	change(f)
	f.Exec(`INSERT OR REPLACE INTO _generation_slots VALUES (?, nullif(?, ''), nullif(?, ''),
		nullif(?, ''), nullif(?, ''), nullif(?, ''), nullif(?, ''), hex(randomblob(16)))`,
		r.Indexer, s.canonical.stream, s.canonical.processor,
		s.successor.stream, s.successor.processor, s.predecessor.stream, s.predecessor.processor)
	return f.Close()
}

// each scans every row of a query into dest, and then calls visit. A table that is not there yet has no rows.
func (r *run) each(query string, args, dest []any, visit func()) error {
	rows, err := r.db.Query(query, args...)
	if err != nil && strings.Contains(err.Error(), "no such table") {
		return nil
	}
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// one is each for a query that has at most one row.
func (r *run) one(query string, args []any, dest ...any) (found bool, err error) {
	err = r.each(query, args, dest, func() { found = true })
	return found, err
}
