version: "2"

run:
  build-tags: [live]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - funlen
    - gochecknoinits
    - gocognit
    - gocritic
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    errcheck:
      exclude-functions:
        # Messages to a person have nowhere to report their own failure.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # It keeps its first error for Flush.
        - (*bufio.Writer).WriteString
    funlen:
      lines: 80
      statements: -1
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the kernel and the agent get the time as an input
        - pattern: ^context\.(With|AfterFunc)
          msg: the kernel and the agent wait for nothing
    depguard:
      rules:
        pure:
          files: ["**/internal/core/kernel/**", "**/internal/core/agent/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: os, desc: the kernel and the agent touch no file or process }
            - { pkg: io/fs, desc: the kernel and the agent touch no file }
            - { pkg: syscall, desc: the kernel and the agent make no system call }
            - { pkg: golang.org/x/sys, desc: the kernel and the agent make no system call }
            - { pkg: net, desc: the kernel and the agent use no network }
            - { pkg: math/rand, desc: the kernel and the agent use no randomness }
            - { pkg: crypto/rand, desc: the kernel and the agent use no randomness }
            - { pkg: golang.org/x/sync, desc: the kernel and the agent start no goroutine }
            - { pkg: smith.example/smith, desc: the kernel and the agent know only the vocabulary }
          allow:
            - smith.example/smith/llm
            - smith.example/smith/session
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/core/kernel
        leaves:
          files: ["**/llm/*.go", "**/session/*.go", "**/internal/limits/*.go", "**/internal/plain/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, smith.example/smith/llm]
        journal:
          files: ["**/internal/core/journal/*.go", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith, desc: the journal knows no record type }
          allow: [smith.example/smith/internal/limits, smith.example/smith/internal/core/journal]
        store:
          files: ["**/internal/core/store/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith/internal/core/host, desc: imports point down }
        host:
          files: ["**/internal/core/host/**", "**/internal/core/store/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith/internal/provider, desc: the host knows no vendor }
            - { pkg: smith.example/smith/internal/extension, desc: the host knows plugins only through its own interface }
            - { pkg: smith.example/smith/internal/workspace, desc: the host knows no tool }
            - { pkg: smith.example/smith/plugins, desc: the host knows no tool }
        below-the-facade:
          files: ["**/internal/**", "**/plugin/*.go", "!**/internal/frontend/**", "!**/internal/demo/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith$, desc: imports point down; take a session.Session }
            - { pkg: smith.example/smith/internal/frontend, desc: imports point down }
        frontends:
          files: ["**/internal/frontend/**", "**/cmd/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith/internal/core/host, desc: frontends reach a session through package smith }
            - { pkg: smith.example/smith/internal/core/agent, desc: frontends reach a session through package smith }
            - { pkg: smith.example/smith/internal/core/kernel, desc: frontends reach a session through package smith }
            - { pkg: smith.example/smith/internal/core/store, desc: frontends reach a session through package smith }
            - { pkg: smith.example/smith/internal/core/journal, desc: frontends reach a session through package smith }
        lua:
          files: ["!**/internal/extension/lua/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/yuin/gopher-lua, desc: only internal/extension/lua knows the interpreter }
        wasm:
          files: ["!**/internal/extension/wasm/**"]
          list-mode: lax
          deny:
            - { pkg: github.com/tetratelabs/wazero, desc: only internal/extension/wasm knows the runtime }

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^internal/core/(kernel|agent)/
      - linters: [funlen, gocognit, forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [smith.example/smith]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
