package forgetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// An Object is one of JSON.
type Object = map[string]any

// An Answer returns the status for a request, and the value for its body. A string is the message of an error.
type Answer func(w http.ResponseWriter, r *http.Request) (status int, body any)

func (a Answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := a(w, r)
	if message, isError := body.(string); isError {
		body = Object{"message": cmp.Or(message, http.StatusText(status)), "status": strconv.Itoa(status)}
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// Refuse writes an error as GitHub does.
func Refuse(w http.ResponseWriter, status int, message string) {
	Answer(func(http.ResponseWriter, *http.Request) (int, any) { return status, message }).ServeHTTP(w, nil)
}

// Page returns the part of a list that a request asks for, and links to the next part if there is one.
func Page(w http.ResponseWriter, r *http.Request, all []Object) []Object {
	query := r.URL.Query()
	size, page := min(cmp.Or(number(query.Get("per_page")), 30), 100), cmp.Or(number(query.Get("page")), 1)
	if page*size < len(all) {
		query.Set("page", strconv.Itoa(page+1))
		w.Header().Set("Link", "<http://"+r.Host+r.URL.Path+"?"+query.Encode()+`>; rel="next"`)
	}
	return append([]Object{}, all[min((page-1)*size, len(all)):min(page*size, len(all))]...)
}

func token(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
