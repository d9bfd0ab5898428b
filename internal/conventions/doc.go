// Package conventions has only tests. They read the module's source, and hold it to the rules
// of CONTRIBUTING.md that a compiler cannot, such as which package may import which.
package conventions
