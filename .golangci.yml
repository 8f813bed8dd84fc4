version: "2"
run:
  build-tags: [kafka, slow]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, gocyclo, lll, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 140
  exclusions:
    rules:
      - path-except: ^diagnose/
        linters: [gocyclo, lll]
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
