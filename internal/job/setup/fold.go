package setup

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/job/appsource"
)

// checkSource reads the source, so that a mistake shows now and not in the first run.
// It reports whether that has one ABI for any address, which etherfold's -d does not take.
func (j Job) checkSource(c clone) (anyAddress bool, err error) {
	name := j.Choices.Source
	if name == "" || j.Choices.SourceCommand != "" {
		return false, nil
	}
	if !c.has(name) {
		j.warnf("--source %s is not at that path from the repository's root, so the build has to make it", name)
		return false, nil
	}
	file := filepath.Join(c.root, name)
	source, err := appsource.Load(file)
	if err != nil {
		return false, err
	}
	for _, warning := range source.Warnings {
		j.warnf("%s", warning)
	}
	if text, err := os.ReadFile(file); err == nil && !json.Valid(text) && j.Choices.Fold == "" {
		return false, format.Refuse(format.Usage, "--source %s is not plain JSON, which etherfold needs", name).
			Suggest("Save it as JSON in UTF-8 with no byte order mark, or give the deployments folder.")
	}
	return source.AnyAddress, nil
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
	if p.anyAddress || p.SourceCommand != "" {
		script = `INDEXING_SOURCE=$(<"$SOURCE") ` + script
	} else if p.Source != "" {
		script += ` -d "$SOURCE"`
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
