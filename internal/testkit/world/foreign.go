package world

import (
	"bytes"
	"os"
	"path/filepath"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
)

// A Checkout is another tool's work tree.
type Checkout struct {
	*World
	Dir string
}

// Foreign lets another tool change the branch, commit and force-push. It returns the branch's new commit.
func (w *World) Foreign(meddle func(Checkout)) string {
	w.Helper()
	c := Checkout{w, w.TempDir()}
	c.Git("init", "-q", "-b", "gh-pages")
	if w.Head() != "" {
		c.Git("pull", "-q", w.Repo, "gh-pages")
	}
	meddle(c)
	c.Commit()
	c.Git("push", "-qf", w.Repo, "HEAD:refs/heads/gh-pages")
	return w.Head()
}

// DropKeeper deletes the keeper, as if the host took none.
func (w *World) DropKeeper() { w.Git("update-ref", "-d", "refs/efgit/gh-pages") }

// Git runs git in the work tree.
func (c Checkout) Git(args ...string) string {
	c.Helper()
	return c.gitIn(c.Dir, args...)
}

// Commit commits what has changed, if anything has, a minute after the last time.
func (c Checkout) Commit() {
	c.Git("add", "-A")
	if c.Git("status", "--porcelain") != "" {
		c.Now = c.Now.Add(time.Minute)
		c.Git("commit", "-qm", "Updates")
	}
}

// Write writes a file.
func (c Checkout) Write(file string, data []byte) {
	file = filepath.Join(c.Dir, file)
	c.OK(os.MkdirAll(filepath.Dir(file), 0o777))
	c.OK(os.WriteFile(file, data, 0o666))
}

// Remove removes files and folders.
func (c Checkout) Remove(files ...string) {
	c.Git(append([]string{"rm", "-rqf", "--ignore-unmatch"}, files...)...)
}

// Deploy does what a site's deployer does by default.
func (c Checkout) Deploy() {
	c.Remove(".")
	c.Write("index.html", []byte("the app"))
}

// DeployAfresh does what a deployer does that keeps no history.
func (c Checkout) DeployAfresh() {
	c.Git("checkout", "-q", "--orphan", "fresh")
	c.Deploy()
}

// Etherfold does what "etherfold publish" does: it writes a flat body and sets the entry, whatever was there.
func (c Checkout) Etherfold(version int, cut int64) {
	name, body, entry := Snapshot(version, cut)
	entry.Body, entry.SavedAt = name, format.Time(c.Now)
	c.Write(name, body)
	c.EditIndex(func(ix *index.Index) { ix.SetSnapshot(Generation(version), entry) })
}

// EditIndex changes the index, or makes one.
func (c Checkout) EditIndex(change func(*index.Index)) {
	ix := index.New()
	if data, err := os.ReadFile(filepath.Join(c.Dir, index.FileName)); err == nil {
		ix = Must(index.Read(bytes.NewReader(data), format.Limits{}))
	}
	change(ix)
	c.Write(index.FileName, ix.Bytes())
}

// MergeByHand makes a branch as two hourly jobs that each ran etherfold and git, where one's merge took its own side.
func (c Checkout) MergeByHand() {
	c.Etherfold(1, 100)
	c.Commit()
	c.Git("checkout", "-qb", "other")
	c.Etherfold(1, 300)
	c.Etherfold(2, 310)
	c.Commit()
	c.Git("checkout", "-q", "gh-pages")
	c.Etherfold(1, 200)
	c.Commit()
	c.Now = c.Now.Add(time.Minute)
	c.Git("merge", "-q", "-X", "ours", "--no-commit", "other")
	c.Git("checkout", "HEAD", "--", "publication.json")
}
