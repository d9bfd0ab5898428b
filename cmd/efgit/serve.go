package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/efgit/efgit/format/index"
	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/layout"
	"github.com/efgit/efgit/internal/tool/statichost"
)

type serveCmd struct {
	Port uint16 `default:"8080" placeholder:"N" help:"The port on 127.0.0.1 (8080); 0 takes a free one."`
	Repo string `group:"Where" xor:"source" placeholder:"REPO" help:"A URL, a path or a remote's name (origin)."`
	Dir  string `group:"Where" xor:"source" placeholder:"DIR" help:"A directory, instead of a branch."`
	branchFlags
}

func (serveCmd) Help() string {
	return `Each request reads the branch as it then is. Any origin may read the files, and a
browser may keep them for ten minutes. It runs until it is interrupted.

Example:

	efgit serve
	efgit serve --dir public --port 0`
}

func (cmd *serveCmd) Run(ctx context.Context, c *console) error {
	if cmd.Dir != "" {
		dir := filepath.Join(cmd.Dir, cmd.SiteRoot)
		if _, err := os.ReadDir(dir); err != nil {
			return err
		}
		return cmd.listen(ctx, c, dir, statichost.Dir(dir).Host())
	}
	b, err := gitlayout.Open(ctx, cmd.options(c, cmp.Or(cmd.Repo, "origin")))
	if err != nil {
		return err
	}
	defer b.Close()
	tip, err := b.Tip(ctx)
	if err != nil {
		return err
	}
	if tip.Commit() == "" {
		c.warnf("there is no branch %s yet; it is served once it is pushed", b)
	}
	currentTip := func(ctx context.Context) (statichost.Site, error) { return b.Tip(ctx) }
	return cmd.listen(ctx, c, b.String(), statichost.Host{Site: currentTip})
}

// listen serves until ctx ends.
func (cmd *serveCmd) listen(ctx context.Context, c *console, what string, host statichost.Host) error {
	folders, err := layout.New(cmd.SiteRoot, cmd.Prefix)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", cmd.Port))
	if err != nil {
		return fmt.Errorf("%w (choose another --port, or 0 for a free one)", err)
	}
	defer listener.Close()
	home := &url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/" + folders.Prefix()}
	report := struct {
		URL   string `json:"url"`
		Index string `json:"index"`
	}{home.JoinPath("/").String(), home.JoinPath(index.FileName).String()}
	c.printf("serving %s at %s\nindex: %s", what, report.URL, report.Index)
	if err := c.emit(report); err != nil {
		return err
	}

	host.Failed = func(err error) { c.warnf("%s", err) }
	server := &http.Server{Handler: host, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
