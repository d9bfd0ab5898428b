// Package etherfold stands in for "etherfold build" in tests. It follows a reading of etherfold's source: it takes the
// same flags and variables, needs a source, refuses a fifth generation or a third stream, resumes from a stored
// stream, and exits 0 after a stalled fold. It runs no JavaScript: the hash of a [Bundle] decides the rows.
//
// Its node is a [Chain] in a file, which a test changes between runs. -n or ETH_NODE_URI is that file's path,
// and may end in ?NAME to pick one of the chain's nodes.
//
// It has these commands beside build, for scripts:
//
//	etherfold bundle N                            print bundle number N
//	etherfold source N                            print source number N
//	etherfold play CHAIN HOURS                    add hours with logs, making the file if need be
//	etherfold idle CHAIN HOURS                    add hours without any
//	etherfold node CHAIN NAME JSON                set a node's faults, such as {"stallAt":1}; NAME - is the default node
//	etherfold check CHAIN BUNDLE SOURCE CUT FILE  compare the output of efgit show --json with the right rows
package etherfold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/efgit/efgit/format/identity"
)

// Main runs the program with the process's arguments, and exits.
func Main() {
	if err := Run(os.Args[1:], os.Getenv, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Run runs one command.
func Run(args []string, getenv func(string) string, out io.Writer) error {
	switch args[0] {
	case "build":
		return build(args[1:], getenv, out)
	case "bundle", "source":
		n, err := strconv.Atoi(args[1])
		sample := map[string][]byte{"bundle": Bundle(n), "source": Source(n)}[args[0]]
		_, writeErr := out.Write(sample)
		return errors.Join(err, writeErr)
	case "play", "idle", "node":
		return changeChain(args[0], args[1], args[2:])
	case "check":
		return check(args[1], args[2], args[3], args[4], args[5])
	}
	return fmt.Errorf("unknown command %q", args)
}

func changeChain(command, file string, args []string) error {
	chain, err := loadChain(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hours, err := strconv.Atoi(args[0])
	switch command {
	case "play":
		chain.Play(hours)
	case "idle":
		chain.Idle(hours)
	case "node":
		var node Node
		err = json.Unmarshal([]byte(args[1]), &node)
		chain.SetNode(strings.TrimPrefix(args[0], "-"), node)
	}
	return errors.Join(err, chain.Save(file))
}

func check(chainFile, bundleFile, sourceFile, cut, shownFile string) error {
	chain, chainErr := loadChain(chainFile)
	bundle, bundleErr := os.ReadFile(bundleFile)
	source, sourceErr := readSource(sourceFile)
	block, cutErr := strconv.ParseInt(cut, 10, 64)
	shown, shownErr := os.ReadFile(shownFile)
	if err := errors.Join(chainErr, bundleErr, sourceErr, cutErr, shownErr); err != nil {
		return err
	}
	got, want := map[string]account{}, map[string]account{}
	for _, log := range chain.logs(Node{}, source, 0, block) {
		want[log.Topics[1]] = want[log.Topics[1]].after(log.Data, bundle)
	}
	for text := range bytes.Lines(shown) {
		var line struct {
			Row struct {
				ID string
				account
			}
		}
		if err := json.Unmarshal(text, &line); err != nil {
			return err
		}
		got[line.Row.ID] = line.Row.account
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the rows at block %d are wrong:\n got %v\nwant %v", block, got, want)
	}
	return nil
}

func readSource(file string) (*identity.Source, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return identity.ParseSource(text)
}
