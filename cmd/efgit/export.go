package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/verify"
)

type exportCmd struct {
	Dir         string `arg:"" help:"A folder that is new or empty."`
	Generation  string `placeholder:"DIGEST" help:"Write only this generation's entry and its body. Its first digits will do."`
	MaxSiteSize size   `group:"Limits" default:"10GB" placeholder:"SIZE" help:"Refuse a larger site (10GB, above which Pages does not try)."`
	repoReader
}

func (exportCmd) Help() string {
	return `It writes every file that the host would serve, an app's too, but no link and no submodule. With --generation it writes a publication of one entry, for an app to ship as a fallback.

Example:

	efgit export _site
	efgit export web/static/fallback --generation 9bcf8890`
}

type exportReport struct {
	Outcome    string `json:"outcome"`
	Commit     string `json:"commit"`
	Generation string `json:"generation,omitempty"`
	Dir        string `json:"dir"`
	Files      int    `json:"files"`
	Bytes      int64  `json:"bytes"`
}

func (cmd *exportCmd) Run(ctx context.Context, c *console) error {
	return cmd.read(ctx, c, nil, func(_ *gitlayout.Branch, tip *gitlayout.Tip) error {
		r := &exportReport{Outcome: "exported", Commit: tip.Commit(), Dir: cmd.Dir}
		err := fillOrUndo(cmd.Dir, func() error {
			if cmd.Generation != "" {
				return cmd.exportGeneration(ctx, tip, r)
			}
			return cmd.exportSite(ctx, tip, r)
		})
		if err != nil {
			return err
		}
		c.printf(
			"exported %s (%s) of commit %s to %s",
			countText(r.Files, "file", ""),
			bytesText(r.Bytes),
			format.Short(r.Commit),
			cmd.Dir,
		)
		return c.emit(r)
	})
}

func (cmd *exportCmd) exportSite(ctx context.Context, tip *gitlayout.Tip, r *exportReport) error {
	err := tip.Walk(ctx, func(path string, content io.Reader) error { return cmd.add(r, path, content) })
	if err == nil && r.Files == 0 { // deploying that would wipe the site
		return format.Refuse("empty-site", "%s has no files under /%s", cmd.Branch, cmd.SiteRoot).
			Suggest("Check --site-root.")
	}
	return err
}

func (cmd *exportCmd) exportGeneration(ctx context.Context, tip *gitlayout.Tip, r *exportReport) error {
	site := tip.Site("")
	ix, err := verify.ReadIndex(ctx, site, cmd.limits())
	if err != nil {
		return err
	}
	generation, entry, err := pickGeneration(ix, cmd.Generation)
	if err != nil {
		return err
	}
	// An app ships this for good, and a tab does not check it.
	if err := verify.CheckSnapshot(
		ctx,
		site,
		generation,
		entry,
		cmd.limits(),
	); format.Reason(err) != "" ||
		errors.Is(err, fs.ErrNotExist) {
		return format.Refuse(gitlayout.UnsoundBody, "%s is not sound: %s", entry.Body, problemOf(err).Message).
			Suggest("`efgit verify` says more.")
	} else if err != nil {
		return err
	}
	body, err := site.Open(ctx, entry.Body)
	if err != nil {
		return err
	}
	defer body.Close()
	r.Generation, entry.Body = generation, index.StateBody.Name(entry.ContentHash)
	if err := cmd.add(r, entry.Body, body); err != nil {
		return err
	}
	alone := index.New()
	alone.SetSnapshot(generation, entry)
	return cmd.add(r, index.FileName, bytes.NewReader(alone.Bytes()))
}

// add writes one file. The folder started empty and gets no links, so a local path stays inside it.
func (cmd *exportCmd) add(r *exportReport, path string, content io.Reader) error {
	local, err := filepath.Localize(path)
	if err != nil {
		return format.Refuse("unsafe-path", "the branch has the path %q, which cannot be a file here", path).
			Suggest("Rename it on the branch.")
	}
	left := &io.LimitedReader{R: content, N: int64(cmd.MaxSiteSize) - r.Bytes + 1}
	if err := createFile(filepath.Join(cmd.Dir, local), left); err != nil {
		return err
	}
	if left.N == 0 {
		return format.Refuse(format.TooLarge, "the site is larger than %s", bytesText(int64(cmd.MaxSiteSize))).
			Suggest("Make room with `efgit prune`, or raise --max-site-size.")
	}
	r.Files, r.Bytes = r.Files+1, int64(cmd.MaxSiteSize)+1-left.N
	return nil
}

// fillOrUndo leaves no part of a site, which a later step might deploy.
func fillOrUndo(dir string, fill func() error) error {
	there, err := os.ReadDir(dir)
	existed := !errors.Is(err, fs.ErrNotExist)
	if len(there) > 0 {
		return format.Refuse("not-empty", "%s is not empty: it has %s", dir, there[0].Name()).
			Suggest("Remove it, or name another folder.")
	} else if err != nil && existed {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err = fill(); err == nil {
		return nil
	}
	there, _ = os.ReadDir(dir)
	for _, entry := range there {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	if !existed {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

// createFile makes a file and its folders. It never replaces a file, or follows a link of that name.
func createFile(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
