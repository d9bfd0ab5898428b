package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/xhit/go-str2duration/v2"

	"github.com/efgit/efgit/internal/project"
)

const settingsHeading = `# efgit's settings for this project. Each key is a flag's name, and paths start at this folder.
# After a change, run "efgit init", which brings the workflows up to date.
`

// A setting is a key of efgit.toml. A nil value means that the file is not to have the key.
type setting struct {
	key   string
	value any // a string, a []string, a bool, an int64 or a time.Duration
}

func unless[T comparable](usual, value T) any {
	if value == usual {
		return nil
	}
	return value
}

// settings returns the keys that init decides. prefix is as the user spells it, since "." is a choice and "" is none.
func (p Project) settings(prefix string) []setting {
	repos := []string{p.Repo}
	for _, mirror := range p.Mirrors {
		repos = append(repos, mirror.Address)
	}
	siteURL, pages := p.IndexURL(), ""
	if p.SiteURL == unknownSiteURL {
		siteURL = ""
	}
	if p.Artifact {
		pages = "artifact"
	}
	var finality, keys any
	if p.Finality != nil {
		finality = *p.Finality
	}
	if len(p.Keys) > 0 {
		keys = p.Keys
	}
	return []setting{
		{"action", p.Action},
		{"ref", p.Refs},
		{"repo", repos},
		{"branch", p.Branch},
		{"site-root", unless("", p.SiteRoot)},
		{"prefix", unless("", cmp.Or(p.Prefix, prefix))},
		{"site-url", unless("", siteURL)},
		{"pages", unless("", pages)},
		{"processor", p.Bundle},
		{"source", unless("", p.Source)},
		{"source-command", unless("", p.SourceCommand)},
		{"finality", finality},
		{"indexer", unless("", p.Indexer)},
		{"build", unless("", p.Build)},
		{"fold", unless("", p.Fold)},
		{"node-url", unless("", p.NodeURL)},
		{"suspect-result-count", unless(0, p.NodeCap)},
		{"audit", unless(false, p.Audit)},
		{"app-url", unless("", p.AppURL)},
		{"app-bundle", unless("", p.AppBundle)},
		{"sign", unless(false, p.Sign)},
		{"key", keys},
		{"page", *p.Page},
		{"seed", unless(false, p.Seed)},
		{"floor-every", unless(0, p.FloorEvery)},
		{"skip-idle", p.SkipIdle},
	}
}

// projectFile returns efgit.toml with the project's settings. Comments and other keys stay as they are.
func (j Job) projectFile(c clone, p Project) (File, error) {
	text, err := project.ReadText(filepath.Join(c.root, project.FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	edited := strings.TrimSuffix(cmp.Or(plainLines(text), settingsHeading), "\n") + "\n"
	for _, s := range p.settings(j.Site.Prefix) {
		if !s.agreesWith(j.Old.Values[s.key]) {
			edited = s.writeTo(edited)
		}
	}
	// init has no flag for these, and writes each only if the file lacks it. Pages serves up to 1 GB.
	for _, s := range []setting{{"seed-every", "24h"}, {"older-than", "7d"}, {"fit", "800MB"}} {
		if _, has := j.Old.Values[s.key]; !has && (p.Seed || s.key != "seed-every") {
			edited = s.writeTo(edited)
		}
	}
	if strings.Contains(text, "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return File{Path: project.FileName, Text: edited}, nil
}

// agreesWith reports whether the file's values for the key mean the same as the setting.
func (s setting) agreesWith(old []string) bool {
	switch value := s.value.(type) {
	case nil:
		return len(old) == 0 || old[0] == "false" || old[0] == "0"
	case []string:
		return slices.Equal(old, value)
	case time.Duration:
		parsed, err := str2duration.ParseDuration(strings.Join(old, ""))
		return err == nil && parsed == value
	}
	return slices.Equal(old, []string{strings.TrimSpace(fmt.Sprint(s.value))})
}

// writeTo replaces the key's lines in valid TOML, or adds a line at the end.
func (s setting) writeTo(text string) string {
	if d, ok := s.value.(time.Duration); ok {
		s.value = duration(d)
	}
	// Marshal takes every type of a setting, and leaves out nil.
	replacement, _ := toml.Marshal(map[string]any{s.key: s.value})
	start, end := 0, 0
	for line := range strings.Lines(text) {
		end += len(line)
		keys, err := toml.Decode(text[start:end], &map[string]any{})
		if err != nil {
			continue // a value goes on in the next line
		}
		if keys.IsDefined(s.key) {
			return text[:start] + string(replacement) + text[end:]
		}
		start = end
	}
	return text + string(replacement)
}
