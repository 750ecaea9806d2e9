version: "2"

run:
  build-tags: [browser, peers, faults]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    misspell:
      # With no locale both spellings pass; the state's name is "cancelled".
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnConstants]
        - name: package-comments
        - name: error-return
        - name: receiver-naming
    staticcheck:
      # ST1005 is off because errors here are sentences that people read.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Test helpers read and close a body, then return the response for its status and headers.
      - path: _test\.go$
        linters: [bodyclose]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
