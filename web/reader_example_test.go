package web_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/efgit/efgit/gitlayout"
	"github.com/efgit/efgit/internal/testkit/browser"
	"github.com/efgit/efgit/internal/testkit/needs"
)

const example = "../examples/leaderboard"

func TestTheManualShowsTheExample(t *testing.T) {
	t.Parallel()
	lines := string(must(os.ReadFile(example + "/state.js")))
	if !strings.Contains(string(must(os.ReadFile("../docs/app.md"))), "```js\n"+lines+"```") {
		t.Error("docs/app.md does not have the example's state.js")
	}
	snippet := string(must(os.ReadFile("page/snippet.js")))
	for line := range strings.Lines(lines) {
		ofTheSite := regexp.MustCompile(`locations:|keys:|streamConfig:`).MatchString(line)
		if !ofTheSite && !strings.Contains(snippet, strings.TrimSpace(line)) {
			t.Errorf("the page's lines lack the example's %q", line)
		}
	}
}

// An exampleApp is a copy of the example, which has the reader as `npm pack` makes it.
type exampleApp struct {
	t   *testing.T
	dir string
}

func copyExample(t *testing.T) exampleApp {
	vite := needs.Path(t, "examples/leaderboard/node_modules/vite")
	needs.Path(t, "web/node_modules/typescript")
	e := exampleApp{t, t.TempDir()}
	for _, file := range must(os.ReadDir(example)) {
		if file.Type().IsRegular() {
			e.write(file.Name(), must(os.ReadFile(filepath.Join(example, file.Name()))))
		}
	}
	check(os.MkdirAll(filepath.Join(e.dir, "node_modules/efgit"), 0o755))
	check(os.Symlink(vite, filepath.Join(e.dir, "node_modules/vite")))
	e.run(e.command("", "npm", "pack", "--offline", needs.Path(t, "web")))
	packed := must(filepath.Glob(filepath.Join(e.dir, "efgit-*.tgz")))[0]
	e.run(e.command("", "tar", "-xzf", packed, "--strip-components=1", "-C", "node_modules/efgit"))
	return e
}

func (e exampleApp) write(name string, content []byte) {
	check(os.WriteFile(filepath.Join(e.dir, name), content, 0o644))
}

func (e exampleApp) command(publication, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(needs.Program(e.t, program), args...)
	cmd.Dir = e.dir
	cmd.Env = append(os.Environ(), "NO_COLOR=1", "VITE_PUBLICATION="+publication)
	return cmd
}

func (e exampleApp) run(cmd *exec.Cmd) {
	e.t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		e.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

const vite = "node_modules/vite/bin/vite.js"

// develop returns the URL of Vite's development server.
func (e exampleApp) develop(publication string) string {
	cmd := e.command(publication, "node", vite, "--host", "127.0.0.1", "--port", "0")
	cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	// Vite ends when its input does.
	input := must(cmd.StdinPipe())
	check(cmd.Start())
	e.t.Cleanup(func() {
		_ = input.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for lines.Scan() {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(lines.Text()); url != "" {
			return url
		}
	}
	e.t.Fatal("Vite gave no address")
	return ""
}

// It must fail to compile where it says so, which it would not if the rows were of any type.
const typedApp = `import {IndexedDBStore, type View, watch} from 'efgit';
import {connect} from 'efgit/etherfold';

type Plot = {account: string; plantedAt: number};
const store = await IndexedDBStore.open('state');
const app = {locations: '', bundle: '', source: {chainId: '1', contracts: []}};
watch({...app, store, every: 1}).subscribe((view: View) => view.age);
export const name: string = await (await connect(app)).databaseName('app');
export const plots: Plot[] = await store.rows<Plot>('plot');
// @ts-expect-error
(await store.get<Plot>('plot', 'a', '1'))?.gold;
// @ts-expect-error
for await (const plot of store.scan<Plot>('plot', 'a')) plot.gold;
`

func testExample(t *testing.T, b *browser.Browser) {
	needs.LongRun(t)
	e := copyExample(t)
	t.Run("types", func(t *testing.T) {
		e := exampleApp{t, e.dir}
		e.write("typed.ts", []byte(typedApp))
		tsc := needs.Path(t, "web/node_modules/typescript/bin/tsc")
		e.run(
			e.command(
				"",
				"node",
				tsc,
				"--noEmit",
				"--strict",
				"--module",
				"nodenext",
				"--target",
				"es2023",
				"typed.ts",
			),
		)
	})
	for mode, serve := range map[string]func(e exampleApp, publication string) string{
		"development": exampleApp.develop,
		"production": func(e exampleApp, publication string) string {
			e.run(e.command(publication, "node", vite, "build"))
			return b.Serve(http.FileServer(http.Dir(filepath.Join(e.dir, "dist"))))
		},
	} {
		t.Run(mode, func(t *testing.T) {
			branch := newPagesBranch(t, b)
			isSigned := mode == "production"
			e.write(".env.production", []byte("VITE_KEYS="+strings.Join(publicKeys("ours", "spare"), ",")))
			tab := b.Open(t, serve(exampleApp{t, e.dir}, branch.index))
			// Coming back online makes it look at once, and not after its minute.
			const awaitText = `async (pattern) => {
				const shown = () => document.body.innerText.replace(/\s+/g, ' ');
				for (const deadline = Date.now() + 60_000; !new RegExp(pattern).test(shown()); ) {
					if (Date.now() > deadline) throw new Error('it shows ' + shown());
					dispatchEvent(new Event('online'));
					await new Promise((resolve) => setTimeout(resolve, 100));
				}
				return document.getElementById('players').innerText;
			}`
			follow := func(published *gitlayout.Publication) string {
				const shown = `As of block %d, published [^.]*\. Player Gold Harvests 0x`
				return browser.Call[string](tab, awaitText, fmt.Sprintf(shown, published.Snapshots[0].Entry.Cut))
			}
			browser.Call[string](tab, awaitText, "There is nothing to show. Cannot update")
			if isSigned {
				branch.publish(6)
				browser.Call[string](tab, awaitText, "There is nothing to show. Cannot update.*has no signature")
				branch.signWith("ours")
			}
			first := branch.publish(7)
			before := follow(first)
			if follow(branch.publish(9)) == before {
				t.Errorf("two hours of play changed nothing in\n%s", before)
			}
			branch.rollBack(first)
			if after := follow(first); after != before {
				t.Errorf("after the rollback it shows\n%s\nwant\n%s", after, before)
			}
			tab.Close()
		})
	}
}
