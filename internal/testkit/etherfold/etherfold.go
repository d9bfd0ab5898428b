// Package etherfold stands in for "etherfold build" in tests. It follows a reading of etherfold's source: it takes the
// same flags and variables, needs a source, refuses a fifth generation or a third stream, resumes from a stored
// stream, and exits 0 after a stalled fold. It runs no JavaScript: it folds any bundle that declares the entities of
// [Bundle], and the bundle's hash decides the rows.
//
// Its node is a [Chain] in a file, which a test changes between runs. -n or ETH_NODE_URI is that file's path, or the
// URL of a [Handler], and may end in #NAME or ?NAME to pick one of the chain's faulty nodes.
//
// The program in cmd/etherfold has these commands beside build, for scripts:
//
//	etherfold bundle N                            print bundle number N
//	etherfold source N                            print source number N
//	etherfold play CHAIN HOURS                    add hours with logs, making the file if need be
//	etherfold idle CHAIN HOURS                    add hours without any
//	etherfold node CHAIN NAME JSON                set a node's faults, such as {"diesAt":1}; NAME - is the default node
//	etherfold check CHAIN BUNDLE SOURCE CUT FILE  compare the output of efgit show --json with the right rows
package etherfold

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// Main runs the program with the process's arguments, and exits.
func Main() {
	if err := Run(os.Args[1:], os.Getenv, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Run runs one command.
func Run(args []string, getenv func(string) string, out io.Writer) error {
	if len(args) > 0 && args[0] == "build" {
		return build(args[1:], getenv, out)
	}
	switch {
	case len(args) == 2 && (args[0] == "bundle" || args[0] == "source"):
		return printSample(out, args[0], args[1])
	case len(args) == 3 && (args[0] == "play" || args[0] == "idle"):
		return addHours(args[1], args[2], args[0] == "play")
	case len(args) == 4 && args[0] == "node":
		return setNode(args[1], args[2], args[3])
	case len(args) == 6 && args[0] == "check":
		return check(args[1], args[2], args[3], args[4], args[5])
	}
	return fmt.Errorf("unknown command %q", args)
}

func printSample(out io.Writer, kind, number string) error {
	n, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	sample := Bundle
	if kind == "source" {
		sample = Source
	}
	_, err = out.Write(sample(n))
	return err
}

func addHours(file, number string, busy bool) error {
	hours, err := strconv.Atoi(number)
	if err != nil {
		return err
	}
	chain, err := LoadChain(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if busy {
		chain.Play(hours)
	} else {
		chain.Idle(hours)
	}
	return chain.Save(file)
}

func setNode(file, name, faults string) error {
	chain, err := LoadChain(file)
	if err != nil {
		return err
	}
	var node Node
	decoder := json.NewDecoder(strings.NewReader(faults))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&node); err != nil {
		return err
	}
	chain.SetNode(strings.TrimPrefix(name, "-"), node)
	return chain.Save(file)
}

func check(file, bundle, source, cut, shown string) error {
	chain, chainErr := LoadChain(file)
	code, codeErr := os.ReadFile(bundle)
	block, cutErr := strconv.ParseInt(cut, 10, 64)
	rows, rowsErr := os.ReadFile(shown)
	if err := errors.Join(chainErr, codeErr, cutErr, rowsErr); err != nil {
		return err
	}
	return chain.Check(code, source, block, rows)
}
