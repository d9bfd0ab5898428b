package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// webKitDriver speaks classic WebDriver, to WebKitGTK's driver.
type webKitDriver struct {
	url   string // of the driver, and then of its session
	first string // the tab that keeps the session open
}

// WebKit starts WebKitGTK, and skips the test if it is not installed.
func WebKit(t *testing.T) *Browser {
	program := needs.Program(t, "WebKitWebDriver")
	display := startDisplay(t)
	port := freePort(t)
	start(t, exec.Command(program, "--host=127.0.0.1", "--port="+port),
		"DISPLAY="+display, "DBUS_SESSION_BUS_ADDRESS=disabled:", "NO_AT_BRIDGE=1", "WEBKIT_DISABLE_COMPOSITING_MODE=1")

	d := &webKitDriver{url: "http://127.0.0.1:" + port}
	await(t, func() error { return d.send(http.MethodGet, "/status", nil, new(any)) })

	proxy := deadEnd(t)
	capabilities := object{
		"proxy": object{
			"proxyType": "manual",
			"httpProxy": proxy,
			"sslProxy":  proxy,
			"noProxy":   []string{"127.0.0.1"},
		},
		"timeouts": object{"script": patience.Milliseconds()},
	}
	var session struct{ SessionID string }
	check(t, d.send(http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": capabilities}}, &session))
	d.url += "/session/" + session.SessionID
	t.Cleanup(func() { check(t, d.send(http.MethodDelete, "", nil, new(any))) })
	check(t, d.send(http.MethodGet, "/window", nil, &d.first))
	return &Browser{tb: t, open: d.open}
}

// startDisplay returns the name of a new X display, since WebKitGTK has no headless mode.
func startDisplay(t *testing.T) string {
	cmd := exec.Command(needs.Program(t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp")
	out, err := cmd.StdoutPipe()
	check(t, err)
	start(t, cmd)
	number, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return ":" + strings.TrimSpace(number)
}

// freePort is needed because the driver cannot choose a port and tell it.
func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	check(t, err)
	return port
}

func (d *webKitDriver) send(method, path string, parameters object, result any) error {
	var body bytes.Buffer
	if parameters != nil {
		if err := json.NewEncoder(&body).Encode(parameters); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, d.url+path, &body)
	if err != nil {
		return err
	}
	client := http.Client{Timeout: 2 * patience}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, path, answer.Value)
	}
	return json.Unmarshal(answer.Value, result)
}

// sendTo runs a command in a tab.
func (d *webKitDriver) sendTo(tab, method, path string, parameters object, result any) error {
	if err := d.send(http.MethodPost, "/window", object{"handle": tab}, new(any)); err != nil {
		return err
	}
	return d.send(method, path, parameters, result)
}

func (d *webKitDriver) open() (*page, error) {
	var tab struct{ Handle string }
	err := d.sendTo(d.first, http.MethodPost, "/window/new", object{"type": "tab"}, &tab)
	return &page{
		visit: func(url string) error {
			return d.sendTo(tab.Handle, http.MethodPost, "/url", object{"url": url}, new(any))
		},
		evaluate: func(expression string) (text string, err error) {
			script := object{"script": "return " + expression, "args": []any{}}
			err = d.sendTo(tab.Handle, http.MethodPost, "/execute/sync", script, &text)
			return text, err
		},
		close: func() error { return d.sendTo(tab.Handle, http.MethodDelete, "/window", nil, new(any)) },
	}, err
}
