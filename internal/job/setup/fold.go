package setup

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/appsource"
)

// A sourceForm is how etherfold is given a source.
type sourceForm int

const (
	noSource   sourceForm = iota
	byFlag                // -d reads a deployments folder, or a JSON file that lists contracts
	byVariable            // INDEXING_SOURCE also takes one ABI for any address
)

// sourceForFold checks the source, so that a mistake shows now and not in the first run.
func (j Job) sourceForFold(c clone) (sourceForm, error) {
	name := j.Choices.Source
	if j.Choices.SourceCommand != "" {
		return byVariable, nil
	}
	if name == "" || !pathShape.pattern.MatchString(name) {
		return noSource, nil // a path of the wrong shape is refused with the other values
	}
	if !c.has(name) {
		j.warnf("--source %s is not at that path from the repository's root, so the build has to make it", name)
		return byFlag, nil
	}
	file := filepath.Join(c.root, name)
	source, err := appsource.Load(file)
	if err != nil {
		return noSource, err
	}
	for _, warning := range source.Warnings {
		j.warnf("%s", warning)
	}
	if text, err := os.ReadFile(file); err == nil && !json.Valid(text) && j.Choices.Fold == "" {
		return noSource, format.Refuse(format.Usage, "--source %s is not plain JSON, which etherfold needs", name).
			Suggest("Save it as JSON in UTF-8 with no byte order mark, or give the deployments folder.")
	}
	if source.AnyAddress {
		return byVariable, nil
	}
	return byFlag, nil
}

// A Command is a shell script, and the folder that it runs in, from the clone's root.
type Command struct{ Dir, Script string }

// BuildCommand returns the command that makes the bundle.
func (p Project) BuildCommand() Command {
	if p.Build != "" {
		return Command{Dir: ".", Script: p.Build}
	}
	return p.Workspace.build()
}

// FoldCommand returns the command that brings $DB up to the tip.
func (p Project) FoldCommand() Command {
	if p.Fold != "" {
		return Command{Dir: ".", Script: p.Fold}
	}
	// --override replaces a half-folded generation, which a newer bundle has made obsolete.
	script := p.Workspace.tool.exec + ` etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override`
	if p.Indexer != "" {
		script += ` --indexer "$INDEXER_NAME"`
	}
	switch p.sourceForm {
	case byFlag:
		script += ` -d "$SOURCE"`
	case byVariable:
		script = `INDEXING_SOURCE=$(<"$SOURCE") ` + script
	}
	return Command{Dir: p.Workspace.Package, Script: script}
}

// SourceFile returns where a job has the source, or "" if the project names none.
func (p Project) SourceFile() string {
	if p.Source == "" && p.SourceCommand != "" {
		return ".efgit-source.json"
	}
	return p.Source
}
