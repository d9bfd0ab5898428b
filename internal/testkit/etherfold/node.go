package etherfold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

// A quantity is a number as JSON-RPC writes it.
type quantity int64

func (q quantity) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%x", int64(q)), nil }

func (q *quantity) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 0, 64)
	*q = quantity(n)
	return err
}

type request struct {
	ID     any      `json:"id"`
	Method string   `json:"method"`
	Params []filter `json:"params"`
}

// Handler serves the chain in a file, which it reads for each request. A URL's query is the name of a node.
// It answers eth_chainId and eth_blockNumber as a real node does. Its logs have plain numbers, as a seed's have.
func Handler(chainFile string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call request
		chain, err := LoadChain(chainFile)
		if err == nil {
			err = json.NewDecoder(r.Body).Decode(&call)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, answered := chain.answer(chain.Nodes[r.URL.RawQuery], call)
		if !answered {
			http.Error(w, "the node is down", http.StatusServiceUnavailable)
			return
		}
		reply := map[string]any{"jsonrpc": "2.0", "id": call.ID, "result": result}
		_ = json.NewEncoder(w).Encode(reply) // the client may have gone
	})
}

func (c *Chain) answer(node Node, call request) (result any, answered bool) {
	switch {
	case call.Method == "eth_chainId":
		return quantity(chainID), true
	case call.Method == "eth_blockNumber":
		return quantity(c.Head()), true
	case call.Method == "eth_getLogs" && len(call.Params) == 1:
		if node.DiesAt != 0 && int64(call.Params[0].ToBlock) > node.DiesAt {
			return nil, false
		}
		return c.logs(node, call.Params[0]), true
	case call.Method == "standIn_faults":
		return node, true
	}
	return nil, false
}

// A client asks one node.
type client struct {
	url  string
	send func(*http.Request) (*http.Response, error)
	out  io.Writer
}

func newClient(uri string, out io.Writer) client {
	uri = strings.Replace(uri, "#", "?", 1)
	if strings.HasPrefix(uri, "http://") {
		return client{uri, http.DefaultClient.Do, out}
	}
	file, name, _ := strings.Cut(strings.TrimPrefix(uri, "file://"), "?")
	fromFile := func(r *http.Request) (*http.Response, error) {
		response := httptest.NewRecorder()
		Handler(file).ServeHTTP(response, r)
		return response.Result(), nil
	}
	return client{"/?" + name, fromFile, out}
}

// call tries again without end while the node is down, as etherfold does.
func (c client) call(result any, method string, params ...filter) error {
	body, err := json.Marshal(request{1, method, params})
	if err != nil {
		return err
	}
	for tries := 1; ; tries++ {
		post, err := http.NewRequest(http.MethodPost, c.url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		response, err := c.send(post)
		if err == nil && response.StatusCode != http.StatusServiceUnavailable {
			return decodeResult(response, result)
		}
		if err == nil {
			response.Body.Close()
		}
		if tries == 1 {
			fmt.Fprintln(c.out, "the node does not answer; trying again")
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func decodeResult(response *http.Response, result any) error {
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the node answered %s: %s", response.Status, text)
	}
	return json.Unmarshal(text, &struct{ Result any }{result})
}
