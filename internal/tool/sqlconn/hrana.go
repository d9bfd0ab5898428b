package sqlconn

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

// This file has the messages of Hrana, libSQL's protocol. libsql-client-go speaks it too, but is deprecated. It turns
// a value that it cannot decode into NULL without an error, and follows a redirect to another port with the token.

type object = map[string]any

type statement struct {
	SQL      string   `json:"sql"`
	Args     []object `json:"args"`
	WantRows bool     `json:"want_rows"`
}

func newStatement(sql string, args []any) statement {
	s := statement{SQL: sql, Args: []object{}, WantRows: true}
	for _, arg := range args {
		class := "text"
		if _, ok := arg.(int64); ok {
			class = "integer"
		}
		s.Args = append(s.Args, object{"type": class, "value": fmt.Sprint(arg)})
	}
	return s
}

// A reply answers one request, over HTTP or a WebSocket.
type reply struct {
	Error    *struct{ Message, Code string }
	Response struct{ Result *result }
}

type result struct {
	Cols []struct{}
	Rows [][]cell
}

type cell struct {
	Type   string
	Value  any
	Base64 *string
}

func (r *result) appendTo(page *Page) error {
	page.width = len(r.Cols)
	for _, row := range r.Rows {
		if len(row) != len(r.Cols) {
			return errNotLibSQL
		}
		for _, c := range row {
			v, ok := c.decode()
			if !ok {
				return fmt.Errorf("the server sent a malformed %.20q value", c.Type)
			}
			page.values = append(page.values, v)
		}
	}
	return nil
}

func (c cell) decode() (Value, bool) {
	text, isText := c.Value.(string)
	switch {
	case c.Type == "null", c.Type == "float" && c.Value == nil: // JSON has no infinity
		return Value{}, true
	case c.Type == "integer":
		n, err := strconv.ParseInt(text, 10, 64)
		return Value{Class: Integer, Int: n}, err == nil
	case c.Type == "float":
		f, ok := c.Value.(float64)
		return RealValue(f), ok
	case c.Type == "text":
		return Value{Class: Text, Bytes: []byte(text)}, isText
	case c.Type == "blob" && c.Base64 != nil:
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*c.Base64, "="))
		return Value{Class: Blob, Bytes: data}, err == nil
	}
	return Value{}, false
}
