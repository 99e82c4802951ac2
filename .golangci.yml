version: "2"
linters:
  default: standard
  enable: [errorlint, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
