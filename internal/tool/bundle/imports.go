package bundle

import (
	"bytes"
	"regexp"
	"sort"

	"modernc.org/quickjs"
)

// importCall matches import("name") at the start of a text.
var importCall = regexp.MustCompile(`^import\s*\(\s*(?:"([^"\n]+)"|'([^'\n]+)'|` + "`([^`$]+)`" + `)\s*[,)]`)

// importInCode returns the name in the first import("name") that is code, and not part of a comment or a string.
// Such a call may wait for a handler that only a tab runs, so loading the bundle would not find it.
//
// The engine's own parser tells which is which: an @ before the word is a syntax error in code, and nowhere else.
func importInCode(vm *quickjs.VM, code []byte) string {
	offsets, names := importCalls(code)
	breaksWith := func(count int) bool {
		var marked []byte
		end := 0
		for _, offset := range offsets[:count] {
			marked = append(append(marked, code[end:offset]...), '@')
			end = offset
		}
		_, err := vm.Compile(string(append(marked, code[end:]...)), quickjs.EvalModule)
		return err != nil
	}
	if len(offsets) == 0 || !breaksWith(len(offsets)) || breaksWith(0) {
		return ""
	}
	return names[sort.Search(len(offsets)-1, func(i int) bool { return breaksWith(i + 1) })]
}

var (
	importWord = regexp.MustCompile(`import`)
	endOfWord  = regexp.MustCompile(`[\w$#]`)
)

// importCalls finds each import("name") in a text, but not a method's call or the end of a longer word.
func importCalls(code []byte) (offsets []int, names []string) {
	for _, word := range importWord.FindAllIndex(code, -1) {
		offset := word[0]
		before := bytes.TrimRight(code[:offset], " \t\r\n")
		isMethod := bytes.HasSuffix(before, []byte(".")) && !bytes.HasSuffix(before, []byte("..."))
		isInWord := endOfWord.Match(code[max(offset-1, 0):offset])
		if match := importCall.FindSubmatch(code[offset:]); match != nil && !isMethod && !isInWord {
			offsets, names = append(offsets, offset), append(names, string(bytes.Join(match[1:], nil)))
		}
	}
	return offsets, names
}

// etherfold takes two things for an import, wherever in the text they are: an import or export statement at the
// start of a line or after a ; or }, and a call that follows neither a name, a dot nor a quote.
var (
	scannedStatement = regexp.MustCompile(`(?:^|[;}\r\n])\s*(?:im|ex)port\s*(?:[\w$*,{}\s]*?from\s*)?` + scannedName)
	scannedCall      = regexp.MustCompile("(?:^|[^\\w$.'\"`])" + `import\s*\(\s*` + scannedName)
)

const scannedName = `(?:"([^'"\n]+)"|'([^'"\n]+)')`

// MentionedImport returns a module's name that etherfold would take for an import of the bundle, or "".
// etherfold scans the text, so it may refuse a bundle that [Entities] loads, for words in a comment or a string.
func MentionedImport(code []byte) string {
	for _, scan := range []*regexp.Regexp{scannedCall, scannedStatement} {
		if match := scan.FindSubmatch(code); match != nil {
			return string(bytes.Join(match[1:], nil))
		}
	}
	return ""
}
