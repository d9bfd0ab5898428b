package main

import (
	"io"

	"github.com/efgit/efgit/internal/job/export"
)

// createFile serves init until its job has left this package.
func createFile(name string, content io.Reader) error {
	_, err := export.CreateFile(name, content)
	return err
}
