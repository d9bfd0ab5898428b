version: 2
project_name: efgit

builds:
  - main: ./cmd/efgit
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, "*.md", docs/*, internal/job/setup/testdata/*.yml] # the last are what docs/workflows.md links to

checksum:
  name_template: checksums.txt

release:
  prerelease: auto
