//go:build unix

package sqlconn

import (
	"bufio"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Locks and owners belong to a process, so these tests run this program again as an indexer, or as a reader.
const roleVariable = "SQLCONN_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "indexer":
		runIndexer(os.Args[1])
	case "reader":
		patience = time.Nanosecond
		fmt.Print(countIn(os.Args[1]))
	case "prober":
		fmt.Print(hasSharedLock(os.Args[1]))
	default:
		m.Run()
	}
}

// runIndexer runs each line of its input, and answers with the error.
func runIndexer(path string) {
	db, _ := sql.Open("sqlite", path) // it fails only for an unknown driver
	defer db.Close()
	db.SetMaxOpenConns(1)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_, err := db.Exec(lines.Text())
		fmt.Println(err)
	}
}

type indexer struct {
	t       *testing.T
	process *exec.Cmd
	input   io.WriteCloser
	answers *bufio.Scanner
}

func startIndexer(t *testing.T, path string) *indexer {
	self, selfErr := os.Executable()
	process := exec.Command(self, path)
	process.Env = append(os.Environ(), roleVariable+"=indexer")
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	succeed(t, selfErr, inputErr, outputErr, process.Start())
	i := &indexer{t, process, input, bufio.NewScanner(output)}
	t.Cleanup(i.kill)
	return i
}

func (i *indexer) exec(statements string) *indexer {
	i.t.Helper()
	fmt.Fprintln(i.input, statements)
	if !i.answers.Scan() || i.answers.Text() != "<nil>" {
		i.t.Fatalf("the indexer's %s failed: %s", statements, i.answers.Text())
	}
	return i
}

func (i *indexer) stop() { succeed(i.t, i.input.Close(), i.process.Wait()) }

func (i *indexer) kill() { _, _ = i.process.Process.Kill(), i.process.Wait() }

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

const (
	twoRows   = `CREATE TABLE t (a); INSERT INTO t VALUES (1), (2);`
	walMode   = `PRAGMA journal_mode = WAL;`
	oneMore   = `INSERT INTO t VALUES (3);`
	countRows = `SELECT count(*) FROM t`
)

// countIn returns the number of rows, or the error.
func countIn(path string) string {
	at, err := Parse(path)
	if err != nil {
		return err.Error()
	}
	conn := Open(at)
	defer conn.Close()
	return count(conn)
}

func count(conn *Conn) string {
	rows, err := conn.All(context.Background(), countRows)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(rows[0][0].Int)
}

// openFolder returns a folder that any user can enter.
func openFolder(t *testing.T) string {
	dir := t.TempDir()
	succeed(t, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777))
	t.Cleanup(func() { _ = os.Chmod(dir, 0o777) })
	return dir
}

// strangers returns a countIn that runs as another user. Without root it runs as this one.
func strangers(t *testing.T) func(t *testing.T, path string) string {
	self, err := os.Executable()
	program, readErr := os.ReadFile(self)
	copied := filepath.Join(openFolder(t), "reader")
	succeed(t, err, readErr, os.WriteFile(copied, program, 0o755))
	return func(t *testing.T, path string) string {
		reader := exec.Command(copied, path)
		reader.Env, reader.Dir = append(os.Environ(), roleVariable+"=reader"), filepath.Dir(copied)
		if os.Getuid() == 0 {
			reader.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 60002, Gid: 60002}}
		}
		out, err := reader.Output()
		succeed(t, err)
		return string(out)
	}
}

// listing returns the owner, the time and the hash of each file in a folder.
func listing(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	succeed(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		info, infoErr := entry.Info()
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		succeed(t, infoErr, err)
		owner := info.Sys().(*syscall.Stat_t).Uid
		files[entry.Name()] = fmt.Sprintf("%d %v %.4x", owner, info.ModTime(), sha256.Sum256(data))
	}
	return files
}

func TestReadingLeavesNoTrace(t *testing.T) {
	withPatience(t, time.Nanosecond)
	asStranger := strangers(t)
	killed := func(t *testing.T, path string) { startIndexer(t, path).exec(walMode + twoRows).kill() }
	stopped := func(t *testing.T, path string) { startIndexer(t, path).exec(walMode + twoRows).stop() }
	for _, c := range []struct {
		name, want string
		setUp      func(t *testing.T, path string)
	}{
		{"the default mode", "2", func(t *testing.T, path string) { startIndexer(t, path).exec(twoRows).stop() }},
		{"WAL, stopped", "2", stopped},
		{"WAL, running", "2", func(t *testing.T, path string) { startIndexer(t, path).exec(walMode + twoRows) }},
		{"WAL, killed", "2", killed},
		{"a log without its index", "2", func(t *testing.T, path string) {
			killed(t, path)
			succeed(t, os.Remove(path+"-shm"))
		}},
		{"a log with no valid frame", "2", func(t *testing.T, path string) {
			stopped(t, path)
			succeed(t, os.WriteFile(path+"-wal", make([]byte, 5000), 0o644))
		}},
		{"an empty log", "2", func(t *testing.T, path string) {
			stopped(t, path)
			succeed(t, os.WriteFile(path+"-wal", nil, 0o644))
		}},
		{"an index without its log", "2", func(t *testing.T, path string) {
			stopped(t, path)
			succeed(t, os.WriteFile(path+"-shm", make([]byte, 32768), 0o644))
		}},
		{"an empty log and index", "2", func(t *testing.T, path string) {
			stopped(t, path)
			succeed(t, os.WriteFile(path+"-wal", nil, 0o644), os.WriteFile(path+"-shm", nil, 0o644))
		}},
		{"an empty file beside a log", "no such table", func(t *testing.T, path string) {
			killed(t, path)
			succeed(t, os.Truncate(path, 0))
		}},
		{"killed in a transaction", "start the indexer once", func(t *testing.T, path string) {
			const spill = `PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(500000))`
			startIndexer(t, path).exec(twoRows + spill).kill()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := openFolder(t)
			path, link := filepath.Join(dir, "a.db"), filepath.Join(openFolder(t), "link.db")
			c.setUp(t, path)
			succeed(t, os.Symlink(path, link))
			before := listing(t, dir)
			expect := func(how, got string) {
				if after := listing(t, dir); !strings.Contains(got, c.want) || !maps.Equal(before, after) {
					t.Errorf("%s: got %s, want %s\nbefore: %v\nafter:  %v", how, got, c.want, before, after)
				}
			}
			expect("as its owner", countIn(path))
			expect("through a link", countIn(link))
			expect("as another user", asStranger(t, path))
			succeed(t, os.Chmod(dir, 0o555))
			expect("in a read-only folder", asStranger(t, path))
			succeed(t, os.Chmod(dir, 0o777))
			if c.want == "2" {
				expectReadsToFollowCommits(t, path)
			}
		})
	}
}

func expectReadsToFollowCommits(t *testing.T, path string) {
	conn := open(t, path)
	before := count(conn)
	startIndexer(t, path).exec(oneMore).stop()
	if after := count(conn); before != "2" || after != "3" {
		t.Errorf("around a commit the counts are %s and %s", before, after)
	}
}

func TestAFileThatCannotBeReadIsNamed(t *testing.T) {
	asStranger := strangers(t)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		path := filepath.Join(openFolder(t), "a.db")
		startIndexer(t, path).exec(walMode + twoRows)
		succeed(t, os.Chmod(path+suffix, 0))
		if got := asStranger(t, path); !strings.Contains(got, "permission denied") || !strings.Contains(got, suffix) {
			t.Errorf("a.db%s: got %s", suffix, got)
		}
	}
}

func TestAnyPathIsRead(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"a?mode=rwc#b %41.db", "é\n'.db", "backup-12:00.db", "deep/er/../up.db"} {
		succeed(t, os.MkdirAll("deep/er", 0o755))
		startIndexer(t, "plain.db").exec(walMode + twoRows).kill()
		succeed(t, os.Rename("plain.db", name), os.Rename("plain.db-wal", name+"-wal"), os.Remove("plain.db-shm"))
		if got := countIn(name); got != "2" {
			t.Errorf("%q: got %s", name, got)
		}
	}
	succeed(t, os.Symlink("deep/er", "link"))
	if got := countIn("link/../up.db"); got != "2" {
		t.Errorf("a path that goes up from a link: got %s", got)
	}
}

func TestAnIndexerStartsDuringTheRead(t *testing.T) {
	const checkpoint = `PRAGMA wal_checkpoint(TRUNCATE);`
	for _, c := range []struct {
		name, before, during string
		copied               bool
		inTransaction        string // what a transaction that began earlier counts
	}{
		{"it writes to its log", walMode, oneMore, false, "2"},
		{"it writes to the file", walMode, oneMore + checkpoint, false, "3"},
		{"it adds to a copied log", walMode, oneMore, true, "2"},
		{"it empties a copied log", walMode, oneMore + checkpoint, true, "3"},
		{"it switches to WAL", "", walMode + oneMore, false, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "a.db")
			first := startIndexer(t, path).exec(c.before + twoRows)
			if c.copied {
				first.kill()
				succeed(t, os.Remove(path+"-shm"))
			} else {
				first.stop()
			}
			conn := open(t, path)
			run := func(sql string) {
				_, err := conn.All(t.Context(), sql)
				succeed(t, err)
			}
			expect := func(want string) {
				t.Helper()
				if got := count(conn); got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			}
			if c.inTransaction != "" {
				run("BEGIN")
			}
			expect("2")
			startIndexer(t, path).exec(c.during).stop()
			if c.inTransaction != "" {
				expect(c.inTransaction)
				run("ROLLBACK")
			}
			expect("3")
			startIndexer(t, path).exec(oneMore).stop()
			expect("4")
			succeed(t, conn.Close())
			startIndexer(t, path).exec(oneMore).stop()
			if files := listing(t, dir); len(files) != 1 {
				t.Errorf("once all have stopped there are %v", files)
			}
		})
	}
}

// A hard link stands for a file that is mounted into a container without its folder.
func TestAWriterWhoseLogIsElsewhereIsNoticed(t *testing.T) {
	path, alone := filepath.Join(t.TempDir(), "a.db"), filepath.Join(t.TempDir(), "a.db")
	writer := startIndexer(t, path).exec(walMode + twoRows + `PRAGMA wal_checkpoint;`)
	succeed(t, os.Link(path, alone))
	conn := open(t, alone)
	if got := count(conn); got != "2" {
		t.Fatalf("got %s", got)
	}
	writer.exec(oneMore + `PRAGMA wal_checkpoint;`)
	if got := count(conn); got != errHiddenWriter.Error() {
		t.Errorf("got %s", got)
	}
}

var rollbackModes = []string{"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "OFF"}

func TestPromise7AWriterCommitsInTheMiddleOfAStatement(t *testing.T) {
	for _, mode := range rollbackModes {
		path := filepath.Join(t.TempDir(), "a.db")
		writer := startIndexer(t, path).exec("PRAGMA journal_mode = " + mode + ";" + twoRows)
		conn := open(t, path)
		if got := count(conn); got != "2" || conn.copy.file != nil {
			t.Errorf("%s: a file that nobody is writing gave %s, or was copied", mode, got)
		}

		file, tries, rows := conn.driver.(*local), 0, 0
		err := file.patiently(t.Context(), func() error {
			tries++
			rows = 0
			return file.conn.run(`SELECT * FROM t`, nil, func(uintptr) bool {
				rows++
				if rows == 1 {
					writer.exec(oneMore)
				}
				return true
			})
		})
		// The first try is thrown away. The second reads a copy with the first commit, and without the second.
		if err != nil || tries != 2 || rows != 3 {
			t.Errorf("%s: got %d rows in %d tries, %v", mode, rows, tries, err)
		}
		aside, err := conn.Aside.All(t.Context(), countRows)
		succeed(t, err, conn.Close())
		if got := count(conn); aside[0][0].Int != 3 || got != "4" {
			t.Errorf(
				"%s: the other connection has %d rows, and after closing there are %s",
				mode,
				aside[0][0].Int,
				got,
			)
		}
	}
}

// A large transaction writes pages long before it changes the header.
func TestAnOpenTransactionIsNeverRead(t *testing.T) {
	withPatience(t, 10*time.Millisecond)
	for _, mode := range rollbackModes {
		path, temporary := filepath.Join(t.TempDir(), "a.db"), t.TempDir()
		t.Setenv("TMPDIR", temporary)
		writer := startIndexer(t, path).exec("PRAGMA journal_mode = " + mode + ";" + twoRows)
		writer.exec(`PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(500000))`)
		conn := open(t, path)
		if _, err := conn.All(t.Context(), countRows); !errors.Is(err, ErrBusy) {
			t.Errorf("%s: got %v, want ErrBusy", mode, err)
		}
		writer.exec(`COMMIT`)
		if got, left := count(conn), listing(t, temporary); got != "3" || len(left) > 0 {
			t.Errorf("%s: got %s, and a killed reader would leave %v", mode, got, left)
		}
	}
}

// If the reader lost its lock, an indexer that stops would delete the log from under it.
func TestLeavingACopiedLogKeepsTheLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	startIndexer(t, path).exec(walMode + twoRows).kill()
	succeed(t, os.Remove(path+"-shm"))
	conn := open(t, path)
	countTwice := func() {
		_, err := conn.Aside.All(t.Context(), countRows)
		_, mainErr := conn.All(t.Context(), countRows)
		succeed(t, err, mainErr)
	}
	countTwice()
	writer := startIndexer(t, path).exec(oneMore)
	countTwice()
	writer.kill()
	prober := exec.Command(writer.process.Path, path)
	prober.Env = append(os.Environ(), roleVariable+"=prober")
	if got, err := prober.Output(); string(got) != "true" {
		t.Errorf("asked whether the file is locked, another process says %s, %v", got, err)
	}
}

// hasSharedLock reports whether another process holds SQLite's shared lock.
func hasSharedLock(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Start: 1<<30 + 2, Len: 510}
	return syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock) == nil && lock.Type == syscall.F_RDLCK
}

func TestRecoverRollsBackWhatAKilledWriterLeft(t *testing.T) {
	withPatience(t, time.Nanosecond)
	path := filepath.Join(t.TempDir(), "a.db")
	startIndexer(t, path).exec(twoRows + `PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(500000))`).kill()
	before := countIn(path)
	succeed(t, Recover(t.Context(), path))
	if after := countIn(path); !strings.Contains(before, "a writer died") || after != "2" {
		t.Errorf("got %q, and then %q", before, after)
	}
}
