# goreleaser release --snapshot --clean builds the archives in dist/, and publishes nothing.
version: 2
project_name: yesonce

before:
  hooks:
    - mkdir -p completions
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/yesonce completion $shell > completions/yesonce.$shell || exit; done'

builds:
  - main: ./cmd/yesonce
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64_v1, linux_arm64_v8.0, darwin_amd64_v1, darwin_arm64_v8.0]

archives:
  - formats: [tar.gz]
    name_template: "yesonce_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files:
      - README*
      - LICENSE*
      - docs
      - completions

checksum:
  name_template: checksums.txt

changelog:
  disable: true
