package testrepos

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// LibSQL serves a SQLite file as a libSQL server does: Hrana 2, over HTTP and
// WebSockets. It runs each statement by itself, so it has no transactions. Like a
// real one, it refuses to send more than 10 MB in a response.
type LibSQL struct {
	Path  string
	Token string // if not empty, clients must give it
}

const responseCap = 10_000_000

type hranaObject = map[string]any

// hranaSQL is a statement's text, or the id under which a client has stored it.
type hranaSQL struct {
	SQL string
	ID  int `json:"sql_id"`
}

type hranaRequest struct {
	Type string
	hranaSQL
	Stmt struct {
		hranaSQL
		Args []struct{ Type, Value string }
	}
}

func (s LibSQL) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var pipeline struct{ Requests []hranaRequest }
	switch {
	case r.Header.Get("Upgrade") != "":
		s.serveSocket(w, r)
	case s.Token != "" && r.Header.Get("Authorization") != "Bearer "+s.Token:
		// Some hosts echo the credential, and clients must cope.
		echo := "Unauthorized: " + r.Header.Get("Authorization")
		http.Error(w, fmt.Sprintf(`{"error":%q}`, echo), http.StatusUnauthorized)
	case r.Method != http.MethodPost || r.URL.Path != "/v2/pipeline":
		http.NotFound(w, r)
	case json.NewDecoder(r.Body).Decode(&pipeline) != nil:
		http.Error(w, "malformed pipeline", http.StatusBadRequest)
	default:
		results, stored := make([]hranaObject, len(pipeline.Requests)), map[int]string{}
		for i, request := range pipeline.Requests {
			results[i] = s.answer(r.Context(), request, stored, "")
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(hranaObject{"baton": nil, "base_url": nil, "results": results})
	}
}

func (s LibSQL) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"hrana2"}})
	if err != nil {
		return
	}
	defer socket.CloseNow() //nolint:errcheck // the client may be gone
	admitted, stored := false, map[int]string{}
	for {
		var message struct {
			Type, JWT string
			ID        int `json:"request_id"`
			Request   hranaRequest
		}
		if wsjson.Read(r.Context(), socket, &message) != nil {
			return
		}
		answer := hranaObject{"type": "hello_error", "error": hranaObject{"message": "Unauthorized: " + message.JWT}}
		if message.Type == "hello" {
			admitted = s.Token == "" || message.JWT == s.Token
			if admitted {
				answer = hranaObject{"type": "hello_ok"}
			}
		} else if admitted {
			answer = s.answer(r.Context(), message.Request, stored, "response_")
			answer["request_id"] = message.ID
		}
		if wsjson.Write(r.Context(), socket, answer) != nil || !admitted {
			return
		}
	}
}

// answer takes the requests that it does not know, such as those that open and close streams, as done.
func (s LibSQL) answer(ctx context.Context, request hranaRequest, stored map[int]string, prefix string) hranaObject {
	response := hranaObject{"type": request.Type}
	switch request.Type {
	case "store_sql":
		stored[request.ID] = request.SQL
	case "execute":
		request.Stmt.SQL = cmp.Or(request.Stmt.SQL, stored[request.Stmt.ID])
		failure := func(code, message string) hranaObject {
			return hranaObject{"type": prefix + "error", "error": hranaObject{"message": message, "code": code}}
		}
		result, err := s.execute(ctx, request)
		if err != nil {
			return failure("SQLITE_UNKNOWN", "SQLite error: "+err.Error())
		}
		text, _ := json.Marshal(result) // it fails only for an infinity, and then so does the response
		if len(text) > responseCap {
			return failure("RESPONSE_TOO_LARGE", "Response is too large")
		}
		response["result"] = result
	}
	return hranaObject{"type": prefix + "ok", "response": response}
}

func (s LibSQL) execute(ctx context.Context, request hranaRequest) (hranaObject, error) {
	db, err := sql.Open("sqlite", s.Path+"?_pragma=busy_timeout(30000)&_pragma=query_only(1)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	args := make([]any, len(request.Stmt.Args))
	for i, arg := range request.Stmt.Args {
		args[i] = arg.Value
		if arg.Type == "integer" {
			args[i], err = strconv.ParseInt(arg.Value, 10, 64)
		}
		if err != nil {
			return nil, err
		}
	}
	rows, err := db.QueryContext(ctx, request.Stmt.SQL, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	columns, cells := make([]hranaObject, len(names)), [][]any{}
	for i, name := range names {
		columns[i] = hranaObject{"name": name, "decltype": nil}
	}
	for rows.Next() {
		row := make([]any, len(names))
		for i := range row {
			row[i] = &hranaValue{}
		}
		if err := rows.Scan(row...); err != nil {
			return nil, err
		}
		cells = append(cells, row)
	}
	return hranaObject{"cols": columns, "rows": cells, "affected_row_count": 0, "last_insert_rowid": nil}, rows.Err()
}

type hranaValue hranaObject

func (h *hranaValue) Scan(value any) error {
	switch v := value.(type) {
	case int64:
		*h = hranaValue{"type": "integer", "value": strconv.FormatInt(v, 10)}
	case float64:
		*h = hranaValue{"type": "float", "value": v}
	case string:
		*h = hranaValue{"type": "text", "value": v}
	case []byte:
		*h = hranaValue{"type": "blob", "base64": base64.RawStdEncoding.EncodeToString(v)}
	default:
		*h = hranaValue{"type": "null"}
	}
	return nil
}
