// Package conventions has only tests. They read the module's source, and hold it to the rules
// of docs/design.md that a compiler cannot: which package may import which, and that the manual has every reason.
package conventions
