version: "2"
run:
  build-tags: [recorded, node, gitops]
linters:
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gocritic, intrange, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    # Imports run downwards: cmd, webhooks, certs, then cli or server, config, rules, kube.
    depguard:
      rules:
        internal:
          files: ["**/internal/**", "!$test"]
          deny:
            - pkg: github.com/stsguard/stsguard/webhooks
            - pkg: github.com/stsguard/stsguard/certs
            - pkg: github.com/stsguard/stsguard/test
        not-the-cli:
          files: ["**/internal/**", "**/webhooks/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/stsguard/stsguard/internal/cli
        rules:
          files:
            - "**/internal/kube/**"
            - "**/internal/finding/**"
            - "**/internal/config/**"
            - "**/internal/rolloutcheck/**"
            - "**/internal/workload/**"
            - "**/internal/ownership/**"
            - "**/internal/owner/**"
            - "**/internal/chain/**"
            - "**/internal/advice/**"
            - "!$test"
          list-mode: lax
          allow: # schemas, and no client
            - k8s.io/client-go/applyconfigurations
            - k8s.io/client-go/kubernetes/scheme
          deny:
            - {pkg: github.com/stsguard/stsguard/internal/cluster, desc: the rules have no client}
            - {pkg: k8s.io/client-go, desc: the rules have no client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the rules have no client}
            - {pkg: net/http, desc: the rules have no client}
            - {pkg: go.uber.org/zap, desc: the rules have no logger}
            - {pkg: k8s.io/klog, desc: the rules have no logger}
            - {pkg: log, desc: the rules have no logger}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: the rules have no clock}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: ^internal/(kube|finding|config|rolloutcheck|workload|ownership|owner|chain|advice)/}
      - {linters: [forbidigo], path: _test\.go$}
      # A test's table keeps each case on one line.
      - {linters: [lll], path: (_test\.go$|(^|/)test/)}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/stsguard]
