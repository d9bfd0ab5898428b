package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/internal/testkit/needs"
	"github.com/efgit/efgit/testrepos"
	"github.com/efgit/efgit/testrepos/githost"
)

// succeed runs efgit with more variables, and returns what it printed.
func succeed(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := efgit(args...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Errorf("efgit %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

func foldSample(t *testing.T, sample testrepos.Sample, hours int) testrepos.Folded {
	t.Helper()
	folded, err := sample.FoldTo(hours)
	if err != nil {
		t.Fatal(err)
	}
	return folded
}

// A giteaProject has its code and its data in two private repositories, and an open pull request.
type giteaProject struct {
	*testing.T
	gitea *githost.Gitea
	env   []string
	db    string
}

const giteaCode = "/repos/owner/code"

func newGiteaProject(t *testing.T) *giteaProject {
	needs.LongRun(t)
	g := githost.StartGitea(t)
	repository := map[string]any{"name": "code", "private": true, "auto_init": true, "default_branch": "main"}
	g.Admin.Call(http.MethodPost, "/user/repos", repository, nil)
	g.Admin.Call(http.MethodPost, giteaCode+"/branches", map[string]any{"new_branch_name": "pumpkins"}, nil)
	p := &giteaProject{T: t, gitea: g, db: filepath.Join(t.TempDir(), "game.db"), env: []string{
		"EFGIT_REPO=" + g.Admin.NewRepository("data"), "EFGIT_TOKEN=" + g.Admin.Token,
		"GITHUB_SERVER_URL=", "GITHUB_REPOSITORY=", "GITHUB_EVENT_PATH=", "EFGIT_SOURCE_REPO=" + g.URL + "/owner/code",
	}}
	p.push("NOTES", nil)
	pull := map[string]any{"title": "Pay more for pumpkins", "head": "pumpkins", "base": "main"}
	g.Admin.Call(http.MethodPost, giteaCode+"/pulls", pull, nil)
	return p
}

func (p *giteaProject) run(args ...string) string {
	p.Helper()
	return succeed(p.T, p.env, args...)
}

// push commits a new file to the pull request, and returns the commit.
func (p *giteaProject) push(name string, content []byte) string {
	var answer struct{ Commit struct{ SHA string } }
	file := map[string]any{"branch": "pumpkins", "content": base64.StdEncoding.EncodeToString(content)}
	p.gitea.Admin.Call(http.MethodPost, giteaCode+"/contents/"+name, file, &answer)
	return answer.Commit.SHA
}

func (p *giteaProject) comments() (bodies []string) {
	var comments []struct{ Body string }
	p.gitea.Admin.Call(http.MethodGet, giteaCode+"/issues/1/comments", nil, &comments)
	for _, c := range comments {
		bodies = append(bodies, c.Body)
	}
	return bodies
}

func (p *giteaProject) post(path string, body any) (status int, answer string) {
	text, _ := json.Marshal(body)
	request, _ := http.NewRequest(http.MethodPost, p.gitea.URL+"/api/v1"+path, bytes.NewReader(text))
	request.Header = http.Header{
		"Authorization": {"token " + p.gitea.Admin.Token},
		"Content-Type":  {"application/json"},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		p.Fatal(err)
	}
	return response.StatusCode, string(data)
}

// merge tries until Gitea has checked the pull request's last push for conflicts.
func (p *giteaProject) merge() {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		status, answer := p.post(giteaCode+"/pulls/1/merge", map[string]any{"Do": "merge"})
		if status == http.StatusOK {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("cannot merge: %s", answer)
		}
	}
}

func TestAPullRequestsLifeOnGitea(t *testing.T) {
	t.Parallel()
	p := newGiteaProject(t)
	foldSample(t, testrepos.Sample{Path: p.db}, 3)
	p.run("publish", "--db", p.db)

	// Someone else has the marker first, in a comment that the owner's token could edit.
	const pasted = "<!-- efgit previews%2Fpr-1%2Fpublication.json -->\npasted"
	reviewer := p.gitea.NewUser("reviewer")
	p.gitea.Admin.Call(http.MethodPut, giteaCode+"/collaborators/reviewer", map[string]any{"permission": "read"}, nil)
	reviewer.Call(http.MethodPost, giteaCode+"/issues/1/comments", map[string]any{"body": pasted}, nil)

	var pushed []testrepos.Folded
	var wanted []string
	for _, version := range []int{2, 3} {
		folded := foldSample(t, testrepos.Sample{Path: p.db, Version: version}, 3)
		code, err := os.ReadFile(folded.Bundle)
		if err != nil {
			t.Fatal(err)
		}
		commit := p.push(filepath.Base(folded.Bundle), code)
		p.run("preview", "publish", "--pr=1", "--db", p.db, "-p", folded.Bundle, "--source-commit", commit, "--comment")
		pushed = append(pushed, folded)
		wanted = append(wanted, format.Short(folded.Generation), "/owner/code/commit/"+commit)
	}
	comments := p.comments()
	marker, _, _ := strings.Cut(pasted, "\n")
	if len(comments) != 2 || comments[0] != pasted || !strings.HasPrefix(comments[1], marker) {
		t.Fatalf("the comments are %q", comments)
	}
	for _, text := range wanted {
		if !strings.Contains(comments[1], text) {
			t.Errorf("the comment lacks %s:\n%s", text, comments[1])
		}
	}
	loggedIn := strings.Replace(p.gitea.URL, "://", "://owner:"+p.gitea.Admin.Token+"@", 1)
	site := loggedIn + "/api/v1/repos/owner/data/raw/gh-pages/"
	boot := func(folded testrepos.Folded, where ...string) {
		app := []string{"-p", folded.Bundle, "--source", folded.Source, "--finality", "12"}
		out := p.run(slices.Concat([]string{"boot", "--json", "--url", site}, app, where)...)
		if !strings.Contains(out, `"outcome":"bootstrapped"`) || !strings.Contains(out, folded.Generation) {
			t.Errorf("generation %s does not boot from %q: %s", folded.Generation, where, out)
		}
	}
	for _, folded := range pushed {
		boot(folded, "--preview", "pr-1")
	}

	later := time.Now().Add(25 * time.Hour).Format(time.RFC3339)
	sweep := func(want string, flags ...string) {
		if out := p.run(append([]string{"preview", "sweep", "--json"}, flags...)...); !strings.Contains(out, want) {
			t.Errorf("a sweep with %q gives %s, want %s", flags, out, want)
		}
	}
	sweep(`"why":"open"`, "--now", later)
	p.merge()
	p.run("preview", "promote", "--pr", "1", "-p", pushed[1].Bundle)
	sweep("spared until")
	sweep(`"removed":["pr-1"]`, "--now", later)

	boot(pushed[1])
	p.run("verify", "--history")
	if out := p.run("preview", "list"); out != "no previews\n" {
		t.Errorf("after the sweep: %s", out)
	}
}

var (
	htmlCode = regexp.MustCompile(`(?s)<code[^>]*>(.*?)</code>`)
	htmlTag  = regexp.MustCompile(`<(/?\w+)[^>]*>`)
)

func TestARowIsPlainTextOnceGiteaRendersIt(t *testing.T) {
	t.Parallel()
	p := newGiteaProject(t)
	foldSample(t, testrepos.Sample{Path: p.db}, 1)
	p.run("publish", "--db", p.db)
	sample := testrepos.Sample{Path: p.db, Version: 2}
	foldSample(t, sample, 1)
	texts := []string{
		"@owner #1 **bold** :smile: $x$ | a | b |",
		"</code></pre><img src=x> <!-- [link](http://127.0.0.1/) http://127.0.0.1/",
		"```\n\n# heading\n````\n~~~ `@owner`",
	}
	fold, err := sample.Open()
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		fold.Exec(fmt.Sprintf(`INSERT INTO "<ns>_crop" (name, _lower) VALUES ('%s', 0)`, text))
	}
	if err := fold.Close(); err != nil {
		t.Fatal(err)
	}
	p.run("preview", "publish", "--pr", "1", "--db", p.db, "--comment", "--source-commit", "@owner`|<b>")

	render := func(text string) string {
		request := map[string]any{"Mode": "comment", "Context": "/owner/code", "Text": text}
		_, page := p.post(giteaCode+"/markup", request)
		return page
	}
	if page := render(texts[0]); !strings.Contains(page, "<a ") || !strings.Contains(page, "<strong>") {
		t.Fatalf("Gitea leaves even bare Markdown alone: %s", page)
	}
	page := render(p.comments()[0])
	var code strings.Builder
	for _, match := range htmlCode.FindAllStringSubmatch(page, -1) {
		for _, tag := range htmlTag.FindAllStringSubmatch(match[1], -1) {
			if strings.TrimPrefix(tag[1], "/") != "span" { // the highlighter's
				t.Errorf("code has the tag %s", tag[0])
			}
		}
		code.WriteString(html.UnescapeString(htmlTag.ReplaceAllString(match[1], "")))
	}
	for _, text := range texts {
		for line := range strings.SplitSeq(text, "\n") {
			if !strings.Contains(code.String(), line) {
				t.Errorf("%q is not shown as code:\n%s", line, page)
			}
		}
	}
	prose := htmlCode.ReplaceAllString(page, "")
	markup := regexp.MustCompile(`@owner|bold|heading|<img|<h1|<b>|mention|emoji|ref-issue`)
	if leak := markup.FindString(prose); leak != "" {
		t.Errorf("%s is outside code:\n%s", leak, page)
	}
}
