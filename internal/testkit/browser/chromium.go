package browser

import (
	"context"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/chromium"
)

type chromiumDriver struct {
	first context.Context // the tab that keeps the browser open
	tabs  map[string]chromiumTab
}

type chromiumTab struct {
	context.Context
	close context.CancelFunc
}

func launchChromium(t *testing.T) driver {
	return &chromiumDriver{first: chromium.Launch(t), tabs: map[string]chromiumTab{}}
}

func (d *chromiumDriver) open() (string, error) {
	ctx, closeTab := chromedp.NewContext(d.first)
	id := strconv.Itoa(len(d.tabs))
	d.tabs[id] = chromiumTab{ctx, closeTab}
	return id, chromium.Attach(ctx)
}

func (d *chromiumDriver) close(tab string) error {
	d.tabs[tab].close()
	return nil
}

func (d *chromiumDriver) visit(tab, url string) error {
	ctx, cancel := context.WithTimeout(d.tabs[tab], chromium.Patience)
	defer cancel()
	return chromedp.Do(ctx, chromedp.Navigate(url))
}

func (d *chromiumDriver) evaluate(tab, expression string) (string, error) {
	ctx, cancel := context.WithTimeout(d.tabs[tab], chromium.Patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}
