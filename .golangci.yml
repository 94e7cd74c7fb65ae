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
    - lll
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
    lll:
      line-length: 120
      tab-width: 4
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
        # One rule for each row of the table in docs/architecture.md: what it may import, beside the vocabulary.
        vocabulary:
          files:
            - "${base-path}/{llm,session,plugin,options,storage}/**"
            - "${base-path}/internal/{limits,plain,wait,jsonenc,filestamp,subprocess}/*.go"
            - "!$test"
          list-mode: lax
          deny: &upward
            - { pkg: smith.example/smith$, desc: see Packages in docs/architecture.md }
            - { pkg: smith.example/smith/client, desc: see Packages in docs/architecture.md }
            - { pkg: smith.example/smith/fleet, desc: see Packages in docs/architecture.md }
            - { pkg: smith.example/smith/internal, desc: see Packages in docs/architecture.md }
            - { pkg: smith.example/smith/plugins, desc: see Packages in docs/architecture.md }
        support:
          files:
            - "${base-path}/internal/{config,resource,ui,highlight}/**"
            - "${base-path}/client/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/config
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        journal:
          files:
            - "${base-path}/internal/core/journal/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        store:
          files:
            - "${base-path}/internal/core/store/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/core/agent
            - smith.example/smith/internal/core/journal
            - smith.example/smith/internal/core/kernel
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        host:
          files:
            - "${base-path}/internal/core/host/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/core/
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        workspace:
          files:
            - "${base-path}/internal/workspace/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/workspace/
            - smith.example/smith/internal/filestamp
            - smith.example/smith/internal/subprocess
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        provider:
          files:
            - "${base-path}/internal/provider/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/provider/
            - smith.example/smith/internal/signin
            - smith.example/smith/internal/subprocess
            - smith.example/smith/internal/config
            - smith.example/smith/internal/jsonenc
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        protocol:
          files:
            - "${base-path}/internal/protocol/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/client$
            - smith.example/smith/internal/jsonenc
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        compat:
          files:
            - "${base-path}/internal/compat/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/compat/
            - smith.example/smith/internal/resource
            - smith.example/smith/internal/config
            - smith.example/smith/internal/core/kernel
            - smith.example/smith/internal/core/store
            - smith.example/smith/internal/workspace/files
            - smith.example/smith/internal/workspace/policy
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        transcript:
          files:
            - "${base-path}/internal/transcript/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/transcript
            - smith.example/smith/internal/compat/pi/pijson
            - smith.example/smith/internal/highlight
            - smith.example/smith/internal/workspace/diff
            - smith.example/smith/internal/version
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        mcp:
          files:
            - "${base-path}/internal/mcp/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/signin
            - smith.example/smith/internal/compat/claude
            - smith.example/smith/internal/config
            - smith.example/smith/internal/workspace/
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/wait
        engines:
          files:
            - "${base-path}/internal/extension/{lua,wasm,native}/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/extension/api
            - smith.example/smith/internal/extension/lua
            - smith.example/smith/internal/subprocess
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        registry:
          files:
            - "${base-path}/internal/extension/*.go"
            - "${base-path}/internal/extension/{api,schema,toolcall}/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/extension/api
            - smith.example/smith/internal/extension/schema
            - smith.example/smith/internal/extension/toolcall
            - smith.example/smith/internal/config
            - smith.example/smith/internal/core/host
            - smith.example/smith/internal/provider
            - smith.example/smith/internal/transcript
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/workspace$
            - smith.example/smith/internal/workspace/secrets
            - smith.example/smith/internal/workspace/diff
            - smith.example/smith/internal/workspace/files
            - smith.example/smith/internal/workspace/policy
            - smith.example/smith/internal/workspace/shell
            - smith.example/smith/internal/workspace/undo
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        entries:
          files:
            - "${base-path}/internal/extension/{entries,install,reference}/**"
            - "!$test"
          list-mode: lax
          deny: *upward
          allow:
            - smith.example/smith/internal/extension
            - smith.example/smith/internal/config
            - smith.example/smith/internal/core/host
            - smith.example/smith/internal/filestamp
            - smith.example/smith/internal/compat/claude
            - smith.example/smith/internal/resource
            - smith.example/smith/internal/transcript
            - smith.example/smith/internal/ui
            - smith.example/smith/internal/workspace
            - smith.example/smith/internal/limits
            - smith.example/smith/internal/plain
            - smith.example/smith/internal/wait
        app:
          files: ["${base-path}/internal/app/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith$, desc: imports point down }
            - { pkg: smith.example/smith/fleet, desc: imports point down }
            - { pkg: smith.example/smith/internal/frontend, desc: imports point down }
        sdk:
          files: ["${base-path}/*.go", "${base-path}/fleet/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith/fleet, desc: only a program that uses the fleet links NATS }
            - { pkg: smith.example/smith/internal/frontend, desc: imports point down }
        frontends:
          files: ["${base-path}/internal/frontend/**", "${base-path}/cmd/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: smith.example/smith/internal/core, desc: a frontend knows a session only as a session.Session }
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
      # A struct tag cannot be split, and nor can a line of a test's script.
      - linters: [lll]
        source: '`(doc|json|setting):"'
      - linters: [funlen, gocognit, forbidigo, lll]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [smith.example/smith]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
