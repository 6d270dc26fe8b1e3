version: "2"
linters:
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      exclude-functions: [os.RemoveAll]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [etude]
