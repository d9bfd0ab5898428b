package main

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// cli is the whole command line, in the order of --help.
type cli struct {
	globalFlags

	Status  statusCmd  `cmd:"" group:"Every day" help:"Say whether everything is fine, and what to do where it is not."`
	Publish publishCmd `cmd:"" group:"Every day" help:"Publish a database's state to a pages branch or a directory."`
	Log     logCmd     `cmd:"" group:"Every day" help:"List which generation was published when."`
	Show    showCmd    `cmd:"" group:"Every day" help:"Print a snapshot's rows."`
	Diff    diffCmd    `cmd:"" group:"Every day" help:"Compare two snapshots."`
	Verify  verifyCmd  `cmd:"" group:"Every day" help:"Check that a publication is sound."`

	Preview struct {
		Publish previewPublishCmd `cmd:"" help:"Publish a pull request's generation beside production."`
		List    previewListCmd    `cmd:"" help:"List the previews and their generations."`
		Promote previewPromoteCmd `cmd:"" help:"Make a previewed snapshot production's entry."`
		Remove  previewRemoveCmd  `cmd:"" help:"Remove a preview."`
		Sweep   previewSweepCmd   `cmd:"" help:"Remove the previews of closed pull requests."`
	} `cmd:"" group:"Pull requests" help:"Publish a pull request's generations beside production."`

	Boot     bootCmd     `cmd:"" group:"Try as an app" help:"Do what an app's tab would, step by step."`
	Admit    admitCmd    `cmd:"" group:"Try as an app" help:"Decide whether an app would take a seed."`
	Identity identityCmd `cmd:"" group:"Try as an app" help:"Print an app's digests, or a database's generations."`

	Rollback rollbackCmd `cmd:"" group:"Operate" help:"Withdraw a wrong snapshot."`
	Restore  restoreCmd  `cmd:"" group:"Operate" help:"Put back what another tool removed or corrupted."`
	Rebuild  rebuildCmd  `cmd:"" group:"Operate" help:"Make a fresh database for etherfold, from an old one or a published seed."`
	Prune    pruneCmd    `cmd:"" group:"Operate" help:"Remove superseded bodies from the site."`
	Pin      pinCmd      `cmd:"" group:"Operate" help:"Keep a body from being pruned."`
	Unpin    unpinCmd    `cmd:"" group:"Operate" help:"Let a pinned body be pruned again."`
	Compact  compactCmd  `cmd:"" group:"Operate" help:"Archive the history, and shrink the branch to one commit."`

	Demo       demoCmd       `cmd:"" group:"Set up" help:"Play the whole story on sample data, offline."`
	Init       initCmd       `cmd:"" group:"Set up" help:"Write efgit.toml, and the workflows that publish a project every hour."`
	Keygen     keygenCmd     `cmd:"" group:"Set up" help:"Make a key to sign publications with."`
	Serve      serveCmd      `cmd:"" group:"Set up" help:"Serve a branch or a directory on loopback, as Pages would."`
	Export     exportCmd     `cmd:"" group:"Set up" help:"Write the site, or one generation, to a folder."`
	Completion completionCmd `cmd:"" group:"Set up" help:"Print a shell's completion script."`

	Wait     waitCmd     `cmd:"" group:"In workflows" help:"Wait until the host serves what the branch has."`
	Database databaseCmd `cmd:"" group:"In workflows" help:"Look after the database in a workflow."`
	Action   actionCmd   `cmd:"" group:"In workflows" help:"Run the inputs of action.yml."`

	Complete completeCmd `cmd:"" hidden:"" help:"Answer a completion script."`
}

// onlyCommand keeps kong from building the flags of every other command, which would take half of a short run's time.
// It leaves all of them if the word is no command, or is the one that completes the others.
func onlyCommand(word string) kong.Option {
	var commands []string
	for field := range reflect.TypeFor[cli]().Fields() {
		if !field.Anonymous {
			commands = append(commands, field.Name)
		}
	}
	at := slices.IndexFunc(commands, func(name string) bool { return strings.ToLower(name) == word })
	if at < 0 || word == "complete" {
		return kong.IgnoreFields()
	}
	others := slices.Delete(commands, at, at+1)
	return kong.IgnoreFields(`^cli\.(` + strings.Join(others, "|") + `)$`)
}
