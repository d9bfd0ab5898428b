package web_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/efgit/efgit/internal/statichost"
	"github.com/efgit/efgit/internal/testkit/chromium"
)

var screenshots = flag.String("screenshots", "", "write pictures of the page into this folder")

// TestThePageFitsEveryScreen also takes the pictures from which docs/page.png is cut.
func TestThePageFitsEveryScreen(t *testing.T) {
	t.Parallel()
	tab, s := chromium.Launch(t), newSite(t)
	const hours = 62
	s.game.Start = time.Now().Add(-hours*time.Hour - 12*time.Minute)
	s.game.Stream, s.options.Seed, s.rules.SkipIdle, s.rules.SeedEvery = true, true, 12*time.Hour, 24*time.Hour
	s.keepHistory()
	for hour := 1; hour <= hours; hour++ {
		s.game.Version = 1 + hour/21
		s.play(hour)
	}
	url := serve(t, http.StripPrefix("/harvest", statichost.Dir(s.dir).Host()))
	s.game.Version, s.dir = 4, filepath.Join(s.dir, "previews", "pr-42")
	folded, _ := s.play(hours)

	for name, path := range map[string]string{"production": "/harvest/", "preview": "/harvest/previews/pr-42/"} {
		tab.Visit(url + path)
		tab.Await("#rows", "1–10 of")
		tab.Do(chromedp.Click("#check button"), chromedp.SetUploadFiles("#build input", []string{folded.Bundle}))
		tab.Await("#check, #build", " match", "is processor")
		for _, width := range []int64{1200, 375} {
			tab.Do(chromedp.EmulateViewport(width, 800))
			const overflowing = `() => [...document.querySelectorAll('html, .card')].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.innerText)`
			if cut := chromium.Call[[]string](tab, overflowing); len(cut) > 0 {
				t.Errorf("on a screen of %d pixels, %s has no room for %q", width, name, cut)
			}
			inks := map[string]bool{}
			for _, scheme := range []string{"light", "dark"} {
				features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
				must(
					chromedp.Call(
						tab,
						emulation.SetEmulatedMedia,
						emulation.SetEmulatedMediaParams{Features: features},
					),
				)
				inks[chromium.Call[string](tab, `() => getComputedStyle(document.body).color`)] = true
				if *screenshots != "" {
					picture := must(chromedp.Run(tab, chromedp.FullScreenshot(100)))
					check(
						os.WriteFile(
							filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)),
							picture,
							0o644,
						),
					)
				}
			}
			if len(inks) != 2 {
				t.Errorf("light and dark have the text colours %v", inks)
			}
		}
	}
}
