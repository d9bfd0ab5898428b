package markdown

import (
	"strings"
	"testing"
)

func TestTextCannotLeaveItsMarkup(t *testing.T) {
	for _, c := range [][2]string{
		{Code("@octocat <b>"), "`@octocat <b>`"},
		{Code(""), "`  `"},
		{Code("`a``"), "``` `a`` ```"},
		{Code("a|b\r\n\u202e"), "`a\\u007cb\\u000d\\u000a\\u202e`"},
		{Block("diff", []string{"+ a|b", "```\n# c"}), "````diff\n+ a|b\n```\\u000a# c\n````"},
		{Link("app", "https://app.example/?a=%2F&b=) [x](y\n"), "[app](https://app.example/?a=%2F&b=%29%20[x]%28y%0A)"},
		{Table([]string{"a", "b"}, [][]string{{"1", "2"}}), "| a | b |\n| --- | --- |\n| 1 | 2 |"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestDelimitersStayShort(t *testing.T) {
	if code := Code(strings.Repeat("`", 1000)); strings.Contains(code, strings.Repeat("`", 80)) {
		t.Errorf("GitHub would not close %.100s", code)
	}
}
