package gitwire

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/efgit/efgit/format"
	"github.com/efgit/efgit/testrepos/githost"
)

// Both programs run an ssh that only notes its arguments.
func TestSSHGetsTheArgumentsThatGitGivesIt(t *testing.T) {
	dir := t.TempDir()
	notes := filepath.Join(dir, "arguments")
	text := fmt.Sprintf(`printf '%%s\n' "$@" >'%s'; echo denied >&2`, notes)
	t.Setenv("GIT_SSH", script(t, filepath.Join(dir, "ssh"), text))
	for _, address := range []string{
		"ssh://host.invalid/a.git", "ssh://me@host.invalid:2222/a.git/", "ssh://host.invalid:/a.git",
		"ssh://host.invalid/~me/a.git", "ssh://me%40corp@host.invalid/a%20b#c?d.git", "ssh://host.invalid/100%.git",
		"git+ssh://[::1]:2222/a.git", "ssh+git://me@[::1]/a.git", `ssh://CORP\me@host.invalid/a.git`,
		"host.invalid:a.git", "me@host.invalid:/srv/it's!.git", "host.invalid:/~me/a.git", "host.invalid:a%20b:c.git",
		"[::1]:a.git", "me@[::1]:a.git", "[me@host.invalid:2222]:a.git",
		"ssh://me#corp@vault@host.invalid/a.git", "build$@host.invalid:a.git", "me~1@host.invalid:a.git",
	} {
		_ = exec.Command("git", "ls-remote", address).Run() // it gets no answer
		want := readText(notes)
		check(os.Remove(notes))
		_, err := open(t, address, Options{}).Ref(t.Context(), branch)
		if got := readText(notes); got != want {
			t.Errorf("for %s ssh got %q, and from git %q: %v", address, got, want, err)
		}
	}
}

func TestAnAddressThatCouldBeACommandIsRefused(t *testing.T) {
	for _, address := range []string{
		"-oProxyCommand=x:a.git", "ssh://-x/a.git", "host:-a.git", "ssh://host:x/a", "htps://host/a", "$USER@host:a",
	} {
		_, err := Open(t.Context(), address, Options{})
		wantRefusal(t, err, format.Usage)
	}
}

func TestEverySpellingOfAPathOpensTheSameRepository(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "a b#c.git")
	git(t, home, "init", "--quiet", "--bare", dir)
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(home)
	path := "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	spellings := []string{"a b#c", "./a b#c.git/", "~/a b#c.git", "file://" + path, "file://localhost" + path,
		"file://" + strings.ReplaceAll(path, " ", "%20")}
	if os.Symlink(dir, "link") == nil {
		spellings = append(spellings, "link")
	}
	r := open(t, dir, Options{})
	for _, spelling := range spellings {
		if !r.SameAs(open(t, spelling, Options{})) {
			t.Errorf("%s is another repository", spelling)
		}
	}
	if r.SameAs(open(t, newBare(t), Options{})) {
		t.Error("two repositories are one")
	}
}

func TestAPathFollowsLinksBeforeItGoesUp(t *testing.T) {
	dir, h := newBare(t), &history{}
	check(h.push(t, open(t, dir, Options{}), []byte("one")))
	beside, link := filepath.Join(filepath.Dir(dir), "beside"), filepath.Join(t.TempDir(), "link")
	git(t, dir, "clone", "--quiet", "--bare", "--shared", ".", beside)
	check(os.WriteFile(filepath.Join(beside, "objects", "info", "alternates"), []byte("../../site.git/objects"), 0o666))
	if runtime.GOOS == "windows" {
		t.Skip("Windows goes up first")
	}
	check(os.Symlink(beside, link))
	t.Chdir(link)
	for _, path := range []string{"../site.git", "../site", link + "/../site.git", link} {
		h.readBack(t, open(t, path, Options{}))
	}
}

func TestAConfiguredPathStartsAtTheTopOfTheWorkTree(t *testing.T) {
	tree, dir := t.TempDir(), newBare(t)
	overHTTPS, authority := serveTLS(t, &githost.Server{Root: filepath.Dir(dir)})
	check(os.Rename(authority, filepath.Join(tree, "ca.pem")))
	script(t, filepath.Join(tree, "tools", "ssh"), `for last; do :; done; exec sh -c "$last"`)
	git(t, tree, "init", "--quiet")
	git(t, tree, "config", "core.sshCommand", "tools/ssh")
	git(t, tree, "config", "http.sslCAInfo", "ca.pem")
	t.Chdir(filepath.Join(tree, "tools"))
	t.Setenv("GIT_CONFIG", os.DevNull) // which means nothing to a fetch or a push
	git(t, ".", "ls-remote", "host.invalid:"+dir)
	for _, address := range []string{"host.invalid:" + dir, overHTTPS} {
		must(open(t, address, Options{}).Ref(t.Context(), branch))
	}
}

func TestSpellingsOfAServersAddressAreOneRepository(t *testing.T) {
	r := open(t, "https://host.invalid/team/site.git", Options{})
	for address, same := range map[string]bool{
		"http://me@HOST.invalid:80/team/site/":  true,
		"git@host.invalid:team/site.git":        true,
		"ssh://host.invalid:22/team//site.git/": true,
		"https://host.invalid/team/archive.git": false,
		"https://host.invalid:81/team/site.git": false,
		"https://other.invalid/team/site.git":   false,
	} {
		if r.SameAs(open(t, address, Options{})) != same {
			t.Errorf("%s is the same: %t", address, !same)
		}
	}
}

func TestAnSSHCommandRunsWhereThereIsNoShell(t *testing.T) {
	dir := newBare(t)
	const text = `[ "$1" = "a key" ] || exit 1; for last; do :; done; exec sh -c "$last"`
	ssh := script(t, filepath.Join(t.TempDir(), "my tools", "ssh"), "PATH='"+os.Getenv("PATH")+"'; "+text)
	shell := systemShell
	systemShell = filepath.Join(dir, "absent")
	defer func() { systemShell = shell }()
	withoutGit(t, func() {
		t.Setenv("GIT_SSH_COMMAND", fmt.Sprintf(`"%s" 'a key'`, ssh))
		check(pushOne(t, "host.invalid:"+dir, Options{}))
		t.Setenv("GIT_SSH_COMMAND", "ssh -i $KEY")
		wantFailure(t, pushOne(t, "host.invalid:"+dir, Options{}), reasonGitConfig, "no sh")
	})
}

// overDaemon gives each connection to a git daemon of its own, and returns dir's git:// address.
func overDaemon(t *testing.T, dir string) string {
	git(t, dir, "config", "uploadpack.allowFilter", "true")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			socket, err := connection.(*net.TCPConn).File()
			connection.Close()
			if err != nil {
				return
			}
			daemon := exec.Command("git", "daemon", "--inetd", "--export-all", "--enable=receive-pack",
				"--log-destination=none", "--base-path="+filepath.Dir(dir))
			daemon.Stdin, daemon.Stdout = socket, socket
			_ = daemon.Run() // a failure shows in the test
			socket.Close()
		}
	}()
	return fmt.Sprintf("git://%s/%s", listener.Addr(), filepath.Base(dir))
}

func TestGitsOwnProtocol(t *testing.T) {
	location, h := overDaemon(t, newBare(t)), &history{}
	check(h.push(t, open(t, location, Options{}), []byte("one")))
	h.readBack(t, open(t, location, Options{}))
	wantFailure(t, pushOne(t, location+"x", Options{}), reasonNoRepository)
}

func TestARemoteHelperAndABundleAreReachedThroughGit(t *testing.T) {
	dir, h := newBare(t), &history{}
	configure(t, "protocol.ext.allow", "always")
	location := "ext::git %s " + dir
	r := open(t, location, Options{})
	check(h.push(t, r, []byte("one")))
	check(h.push(t, r, []byte("two")))
	wantLostRace(t, new(history).push(t, r, []byte("late")))
	h.readBack(t, open(t, location, Options{}))

	bundle := filepath.Join(t.TempDir(), "site.bundle")
	git(t, dir, "bundle", "create", "--quiet", bundle, "gh-pages")
	h.readBack(t, open(t, bundle, Options{}))

	script(t, filepath.Join(dir, "hooks", "pre-receive"), "echo not today; exit 1")
	wantFailure(t, h.push(t, r, []byte("three")), reasonPolicy, "not today")
}

func TestARemoteMayNameItsOwnReceivePack(t *testing.T) {
	dir, ran := newBare(t), filepath.Join(t.TempDir(), "ran")
	for _, address := range []string{dir, overPipe(t, dir, "")} {
		configure(t, "remote.site.url", address, "remote.site.receivePack", "echo x >>'"+ran+"'; git receive-pack")
		u, objects := new(history).add(t, []byte("one"))
		u.Ref = fmt.Sprint(branch, len(address))
		check(open(t, "site", Options{}).Push(t.Context(), u, objects))
	}
	if got := readText(ran); got != "x\nx" {
		t.Errorf("the command left %q", got)
	}
}
