package browser

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// costlyFeatures slow each page's load, and no test sees them. The address bar, for one, is a web page of its own.
const costlyFeatures = "Translate,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument"

// Chromium starts that browser, and skips the test if it is not installed.
func Chromium(tb testing.TB) *Browser {
	tb.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(needs.Program(tb, "chromium", "chromium-browser", "google-chrome")),
		chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-features", costlyFeatures),
		chromedp.Flag("enable-features", "NetworkServiceInProcess2"),
		chromedp.Flag("disable-gpu", true),
		chromedp.WindowSize(1280, 900),
	)
	// A test is spared the threads that speed up a long visit. A benchmark needs the browser that players have.
	if _, isTest := tb.(*testing.T); isTest {
		options = append(options,
			chromedp.Flag("disable-features", costlyFeatures+",ScriptStreaming"),
			chromedp.Flag("v8-cache-options", "none"),
			chromedp.Flag("js-flags", "--single-threaded"),
			chromedp.Flag("disable-software-rasterizer", true),
			chromedp.Flag("in-process-gpu", true),
		)
	}
	allocator, end := chromedp.NewExecAllocator(context.Background(), options...)
	tb.Cleanup(end)
	first, closeFirst := chromedp.NewContext(allocator) // the tab that keeps the browser open
	tb.Cleanup(closeFirst)
	check(tb, chromedp.Do(first))
	return &Browser{tb: tb, open: func() (*page, error) { return openInChromium(first) }}
}

func openInChromium(first context.Context) (*page, error) {
	tab, closeTab := chromedp.NewContext(first)
	if err := chromedp.Do(tab); err != nil { // with no deadline, or the tab would end with it
		return nil, err
	}
	// chromedp asks to hear of each request and style sheet. No test listens, and it makes every page slower.
	_, networkErr := chromedp.Call(tab, network.Disable, cdp.Empty{})
	_, cssErr := chromedp.Call(tab, css.Disable, cdp.Empty{})
	return &page{
		Context: tab,
		visit: func(url string) error {
			_, err := patiently(tab, chromedp.Navigate(url))
			return err
		},
		evaluate: func(expression string) (string, error) {
			return patiently(tab, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
		},
		close: func() error {
			closeTab()
			return nil
		},
	}, errors.Join(networkErr, cssErr)
}

func patiently[Result any](tab context.Context, action chromedp.Action[Result]) (Result, error) {
	ctx, cancel := context.WithTimeout(tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs actions in a tab of Chromium, such as those of the keyboard and the mouse.
func (t Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	for _, action := range actions {
		_, err := patiently(t, action)
		check(t.tb, err)
	}
}
