// Package demo plays efgit's whole story on sample data, with real command lines.
package demo

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/efgit/efgit/testrepos"
)

// Repo is the bare repository that the story publishes to.
const Repo = "site.git"

const (
	database = "game.db"
	hours    = 6 // that the game has been played for
)

// A Story is told in the current folder.
type Story struct {
	// Run runs efgit. It returns the lines of both output streams, and a word for how it ended.
	Run func(args []string) (lines []string, ending Ending)
	// Print shows one line to the audience.
	Print func(line string)

	start time.Time // of the game
	err   error     // once it is set, no step does anything
}

// An Ending is how a command line ended.
type Ending string

// The endings.
const (
	Done    Ending = "done"
	Refused Ending = "refused"
	Faults  Ending = "found faults"
	Failed  Ending = "failed"
)

// Tell plays the story, and returns the game's first generation.
func (s *Story) Tell() (generation string, err error) {
	s.start = time.Now().UTC().Truncate(time.Hour).Add(-hours * time.Hour)
	s.err = testrepos.NewBare(Repo)

	s.say("An indexer folds a farming game into game.db. Publish its first hour, with a seed and a page.")
	generation = s.fold(1, 1).Generation
	s.write(1, "publish --db game.db --repo site.git --seed --page")

	s.say("Run it every hour. In the fourth hour nobody plays, so that run is skipped.")
	lastGood := s.fold(1, 2)
	s.write(2, "publish --db game.db --repo site.git --skip-idle 12h")
	s.fold(1, 3)
	s.loseCropsAfter(lastGood.Tip)
	s.write(3, "publish --db game.db --repo site.git --skip-idle 12h")
	s.fold(1, 4)
	s.write(4, "publish --db game.db --repo site.git --skip-idle 12h")

	s.say("The indexer's node left out some logs in the third hour. A second fold contradicts what was published.")
	s.discardDatabase()
	s.fold(1, 5)
	s.show(Refused, "publish --db game.db --repo site.git")
	s.say("Find the first wrong publication. Then vouch for the new database, which withdraws it.")
	s.show(Faults, "verify --history --db game.db --repo site.git")
	s.excerpt(5, "publish --db game.db --repo site.git --correct", func(place int, line string) bool {
		return place == 0 || strings.HasPrefix(line, "withdrawn:")
	})

	s.say("A pull request doubles the price of pumpkins. Its new bundle is a new generation: preview it.")
	s.fold(2, hours)
	s.write(hours, "preview publish --pr 7 --db game.db --repo site.git --history all --seed")
	s.show(Done, "diff production pr-7 --examples 1 --repo site.git")
	s.say("It is merged.")
	s.write(hours, "preview promote --pr 7 -p game.v2.js --repo site.git")
	s.write(hours, "preview remove --pr 7 --repo site.git")

	s.say("Which generation was published when? Is all of it sound?")
	s.show(Done, "log --previews --repo site.git")
	s.show(Done, "verify --history --repo site.git")

	s.say("A player who still has the old build starts from that build's own last snapshot.")
	s.show(Done, "export site --repo site.git")
	s.show(Done, "boot --url site -p game.v1.js --source game.source.json --finality 12 --seed")
	return generation, s.err
}

func (s *Story) say(text string) {
	if s.err == nil {
		s.Print("")
		s.Print("# " + text)
	}
}

func (s *Story) sample(version int) testrepos.Sample {
	return testrepos.Sample{Path: database, Version: version, Stream: true, Start: s.start}
}

func (s *Story) fold(version, hour int) (folded testrepos.Folded) {
	if s.err == nil {
		folded, s.err = s.sample(version).FoldTo(hour)
	}
	return folded
}

func (s *Story) loseCropsAfter(block int64) {
	if s.err != nil {
		return
	}
	fold, err := s.sample(1).Open()
	if err != nil {
		s.err = err
		return
	}
	fold.Exec(fmt.Sprintf(`DELETE FROM "<ns>_crop" WHERE _lower > %d`, block))
	s.err = fold.Close()
}

func (s *Story) discardDatabase() {
	s.err = errors.Join(s.err, os.Remove(database))
}

// show runs a command line and shows all of its output.
func (s *Story) show(want Ending, line string) {
	for _, output := range s.run(want, line) {
		s.Print(output)
	}
}

// write runs a command line that writes, and shows the headline of its report.
func (s *Story) write(hour int, line string) {
	s.excerpt(hour, line, func(place int, _ string) bool { return place == 0 })
}

// excerpt runs a command line with the clock at the end of one of the game's hours, and shows some of its output.
func (s *Story) excerpt(hour int, line string, keep func(place int, output string) bool) {
	now := s.start.Add(time.Duration(hour) * time.Hour).Format(time.RFC3339)
	isWarning := func(output string) bool { return strings.HasPrefix(output, "warning: ") }
	for place, output := range slices.DeleteFunc(s.run(Done, line+" --now "+now), isWarning) {
		if keep(place, output) {
			s.Print(output)
		}
	}
}

func (s *Story) run(want Ending, line string) []string {
	if s.err != nil {
		return nil
	}
	s.Print("")
	s.Print("$ efgit " + line)
	lines, ending := s.Run(strings.Fields(line))
	if ending != want {
		const problem = "the demo's step `efgit %s` ended as %q, not %q: %s"
		s.err = fmt.Errorf(problem, line, ending, want, strings.Join(lines, " "))
		return nil
	}
	return lines
}
