package produce

import (
	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/identity"
)

// maxFinality bounds the search. It is far above any chain's, and takes a fraction of a second.
const maxFinality = 100_000

// streamConfig returns the config that the fold used. A database stores only its
// hash, so the finality is found by trying each value in the given config.
func streamConfig(hash string, given identity.Config, finality *int64) (identity.Config, error) {
	stated := given.StatesFinality() || finality != nil
	if finality != nil && (!given.StatesFinality() || given.Hash() == hash) {
		given = given.WithFinality(*finality)
	}
	if given.Hash() == hash {
		return given, nil
	}
	for blocks := range int64(maxFinality + 1) {
		found := given.WithFinality(blocks)
		switch {
		case found.Hash() != hash:
			continue
		case !stated:
			return found, nil
		}
		const problem = "the given finality is %d, and the database was folded with finality %d"
		return given, format.Refuse(StreamConfigMismatch, problem, given.Finality(), blocks).
			Suggest("Give %d, or leave the finality out of --finality, STREAM_FINALITY and --stream-config.", blocks).
			With("finality", given.Finality()).
			With("databaseFinality", blocks)
	}
	const problem = "the database was folded with a stream config whose hash is %q, and %s has the hash %q; " +
		"no other finality makes them agree"
	return given, format.Refuse(StreamConfigMismatch, problem, hash, given, given.Hash()).
		Suggest("Give the indexer's whole stream config, with its filters, as --stream-config.").
		With("configHash", given.Hash()).
		With("databaseConfigHash", hash)
}

// finalThrough returns the cut of a tip. The finality of a fold that used filters
// cannot be found from its config's hash alone, and there the tip must do.
func finalThrough(tip int64, configHash string) int64 {
	config, err := streamConfig(configHash, identity.Config{}, nil)
	if err != nil {
		return tip
	}
	return tip - config.Finality()
}
