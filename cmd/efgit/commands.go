package main

// cli is the whole command line, in the order of --help.
type cli struct {
	globalFlags

	Publish publishCmd `cmd:"" group:"Publish" help:"Publish a database's state to a pages branch or a directory."`
	Wait    waitCmd    `cmd:"" group:"Publish" help:"Wait until the host serves what the branch has."`
	Preview struct {
		Publish previewPublishCmd `cmd:"" help:"Publish a pull request's generation beside production."`
		List    previewListCmd    `cmd:"" help:"List the previews and their generations."`
		Promote previewPromoteCmd `cmd:"" help:"Make a previewed snapshot production's entry."`
		Remove  previewRemoveCmd  `cmd:"" help:"Remove a preview."`
		Sweep   previewSweepCmd   `cmd:"" help:"Remove the previews of closed pull requests."`
	} `cmd:"" group:"Publish" help:"Publish a pull request's generations beside production."`

	Log    logCmd    `cmd:"" group:"Read" help:"List which generation was published when."`
	Status statusCmd `cmd:"" group:"Read" help:"Show what is live, and how much room is left."`
	Verify verifyCmd `cmd:"" group:"Read" help:"Check that a publication is sound."`
	Show   showCmd   `cmd:"" group:"Read" help:"Print a snapshot's rows."`
	Diff   diffCmd   `cmd:"" group:"Read" help:"Compare two snapshots."`

	Boot     bootCmd     `cmd:"" group:"Try as an app" help:"Do what an app's tab would, step by step."`
	Admit    admitCmd    `cmd:"" group:"Try as an app" help:"Decide whether an app would take a seed."`
	Identity identityCmd `cmd:"" group:"Try as an app" help:"Print an app's digests, or a database's generations."`

	Prune    pruneCmd    `cmd:"" group:"Operate" help:"Remove superseded bodies from the site."`
	Pin      pinCmd      `cmd:"" group:"Operate" help:"Keep a body from being pruned."`
	Unpin    unpinCmd    `cmd:"" group:"Operate" help:"Let a pinned body be pruned again."`
	Rollback rollbackCmd `cmd:"" group:"Operate" help:"Withdraw a wrong snapshot."`
	Restore  restoreCmd  `cmd:"" group:"Operate" help:"Put back what another tool removed or corrupted."`
	Rebuild  rebuildCmd  `cmd:"" group:"Operate" help:"Make a fresh database for etherfold, from an old one or a published seed."`
	Compact  compactCmd  `cmd:"" group:"Operate" help:"Archive the history, and shrink the branch to one commit."`

	Demo       demoCmd       `cmd:"" group:"Set up" help:"Play the whole story on sample data, offline."`
	Init       initCmd       `cmd:"" group:"Set up" help:"Write the workflows that publish a project every hour."`
	Serve      serveCmd      `cmd:"" group:"Set up" help:"Serve a branch or a directory on loopback, as Pages would."`
	Export     exportCmd     `cmd:"" group:"Set up" help:"Write the site, or one generation, to a folder."`
	Completion completionCmd `cmd:"" group:"Set up" help:"Print a shell's completion script."`

	Action   actionCmd   `cmd:"" hidden:"" help:"Run the inputs of action.yml."`
	Database databaseCmd `cmd:"" hidden:"" help:"Look after the database in a workflow."`
	Complete completeCmd `cmd:"" hidden:"" help:"Answer a completion script."`
}
