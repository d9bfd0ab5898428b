package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/efgit/efgit/internal/testkit/needs"
)

// firefoxPreferences send all but loopback to the proxy at %[1]q, port %[2]s, and stop what would not use a proxy.
const firefoxPreferences = `
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", %[1]q);
user_pref("network.proxy.http_port", %[2]s);
user_pref("network.proxy.ssl", %[1]q);
user_pref("network.proxy.ssl_port", %[2]s);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.forceResolve", %[1]q);
user_pref("network.dns.disablePrefetch", true);
user_pref("network.dns.native_https_query", false);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.http.http3.enable", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.max_script_run_time", 0);
`

// firefoxDriver speaks WebDriver BiDi, which Firefox has built in.
type firefoxDriver struct {
	connection *websocket.Conn
	commands   int
}

type object = map[string]any

// Firefox starts that browser, and skips the test if it is not installed.
func Firefox(t *testing.T) *Browser {
	program := needs.Program(t, "firefox-esr", "firefox")
	profile := scratchDir(t)
	host, port, err := net.SplitHostPort(deadEnd(t))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, firefoxPreferences, host, port), 0o600))
	start(t, exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"))

	var server struct {
		Port int `json:"ws_port"`
	}
	await(t, func() error {
		data, err := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &server)
	})
	url := fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port)
	connection, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // Dial closes it
	check(t, err)
	connection.SetReadLimit(-1)

	d := &firefoxDriver{connection: connection}
	t.Cleanup(func() { _ = connection.CloseNow() })
	check(t, d.send("session.new", object{"capabilities": object{}}, new(any)))
	return &Browser{tb: t, open: d.open}
}

// send runs a command. The session subscribes to no events, so the next message is its answer.
func (d *firefoxDriver) send(method string, parameters object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	d.commands++
	command := object{"id": d.commands, "method": method, "params": parameters}
	if err := wsjson.Write(ctx, d.connection, command); err != nil {
		return err
	}
	var answer struct {
		Error, Message string
		Result         json.RawMessage
	}
	if err := wsjson.Read(ctx, d.connection, &answer); err != nil {
		return err
	}
	if answer.Error != "" {
		return fmt.Errorf("%s: %s: %s", method, answer.Error, answer.Message)
	}
	return json.Unmarshal(answer.Result, result)
}

func (d *firefoxDriver) open() (*page, error) {
	var tab struct{ Context string }
	err := d.send("browsingContext.create", object{"type": "tab"}, &tab)
	return &page{
		visit: func(url string) error {
			parameters := object{"context": tab.Context, "url": url, "wait": "complete"}
			return d.send("browsingContext.navigate", parameters, new(any))
		},
		evaluate: func(expression string) (string, error) { return d.evaluate(tab.Context, expression) },
		close:    func() error { return d.send("browsingContext.close", object{"context": tab.Context}, new(any)) },
	}, err
}

func (d *firefoxDriver) evaluate(tab, expression string) (string, error) {
	var evaluated struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	parameters := object{"expression": expression, "target": object{"context": tab}, "awaitPromise": true}
	if err := d.send("script.evaluate", parameters, &evaluated); err != nil {
		return "", err
	}
	if evaluated.ExceptionDetails != nil {
		return "", fmt.Errorf("the script threw %s", evaluated.ExceptionDetails.Text)
	}
	return evaluated.Result.Value, nil
}
