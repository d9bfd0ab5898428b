package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/xhit/go-str2duration/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

func unlessEmpty(values []string) any {
	if len(values) == 0 {
		return nil
	}
	return values
}

func ifSet[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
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
		{"finality", ifSet(p.Finality)},
		{"indexer", unless("", p.Indexer)},
		{"build", unless("", p.Build)},
		{"fold", unless("", p.Fold)},
		{"node-url", unless("", p.NodeURL)},
		{"suspect-result-count", unless(0, p.NodeCap)},
		{"audit", unless(false, p.Audit)},
		{"app-url", unless("", p.AppURL)},
		{"app-bundle", unless("", p.AppBundle)},
		{"sign", unless(false, p.Sign)},
		{"key", unlessEmpty(p.Keys)},
		{"page", ifSet(p.Page)},
		{"seed", unless(false, p.Seed)},
		{"floor-every", unless(0, p.FloorEvery)},
		{"skip-idle", p.SkipIdle},
	}
}

// suggestions returns the keys that init has no flag for. It writes each only if the file lacks it.
func (p Project) suggestions() []setting {
	all := []setting{{"older-than", "7d"}, {"fit", "800MB"}} // Pages serves up to 1 GB
	if p.Seed {
		return append([]setting{{"seed-every", "24h"}}, all...)
	}
	return all
}

// projectFile returns efgit.toml with the project's settings. Comments and other keys stay as they are.
func (j Job) projectFile(c clone, p Project) (File, error) {
	// As project.Read does, since Windows' shell writes UTF-16.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), c.read(project.FileName))
	if err != nil {
		return File{}, err
	}
	entries := splitEntries(cmp.Or(plainLines(text), settingsHeading))
	for _, s := range p.settings(j.Site.Prefix) {
		if !s.agreesWith(j.Old.Values[s.key]) {
			entries = withSetting(entries, s)
		}
	}
	for _, s := range p.suggestions() {
		if _, has := j.Old.Values[s.key]; !has {
			entries = withSetting(entries, s)
		}
	}
	var edited strings.Builder
	for _, e := range entries {
		edited.WriteString(e.text)
	}
	if strings.Contains(text, "\r\n") {
		return File{project.FileName, strings.ReplaceAll(edited.String(), "\n", "\r\n")}, nil
	}
	return File{project.FileName, edited.String()}, nil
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

// An entry is the lines of one key, or a line with none.
type entry struct{ key, text string }

// splitEntries cuts valid TOML at each line's end where no value is open.
func splitEntries(text string) []entry {
	var entries []entry
	open := ""
	for line := range strings.Lines(text) {
		open += strings.TrimSuffix(line, "\n") + "\n"
		meta, err := toml.Decode(open, &map[string]any{})
		if err != nil {
			continue
		}
		e := entry{text: open}
		if keys := meta.Keys(); len(keys) > 0 {
			e.key = keys[0][0]
		}
		entries, open = append(entries, e), ""
	}
	return append(entries, entry{text: open})
}

// withSetting replaces a key's entry, or adds one at the end.
func withSetting(entries []entry, s setting) []entry {
	if d, ok := s.value.(time.Duration); ok {
		s.value = duration(d)
	}
	line, _ := toml.Marshal(map[string]any{s.key: s.value}) // it takes every type of a setting, and leaves out nil
	e := entry{s.key, string(line)}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.key == s.key })
	if i < 0 {
		return append(entries, e)
	}
	entries[i] = e
	return entries
}
