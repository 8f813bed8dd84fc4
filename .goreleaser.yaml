# VERSION=1.2.3 goreleaser release --snapshot --clean
version: 2
project_name: kafka-lag

before:
  hooks:
    - go run ./internal/install/notices THIRD_PARTY_NOTICES.txt

builds:
  - main: ./cmd/kafka-lag
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]

archives:
  - name_template: "{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # One date and owner for every file, so that one commit always gives the same archives.
    builds_info: &fixed {mtime: &date "2000-01-01T00:00:00Z", owner: root, group: root}
    files:
      - {src: "{README,CHANGELOG,SKILL}.md", info: *fixed}
      - {src: THIRD_PARTY_NOTICES.txt, info: *fixed}
      - {src: docs, info: *fixed}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Finds the cause of Kafka consumer lag, for coding agents and for people
    maintainer: '{{ envOrDefault "MAINTAINER" "kafka-lag" }}'
    section: utils
    mtime: *date
    contents:
      - {src: README.md, dst: /usr/share/doc/kafka-lag/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/kafka-lag/CHANGELOG.md}
      - {src: SKILL.md, dst: /usr/share/doc/kafka-lag/SKILL.md}
      - {src: THIRD_PARTY_NOTICES.txt, dst: /usr/share/doc/kafka-lag/THIRD_PARTY_NOTICES.txt}
      - {src: docs, dst: /usr/share/doc/kafka-lag/docs, type: tree}

checksum:
  name_template: SHA256SUMS

snapshot:
  version_template: '{{ envOrDefault "VERSION" "0.0.0-dev" }}'

# The project has no public address to publish to.
release:
  disable: true
changelog:
  disable: true
