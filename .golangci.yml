version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gochecknoglobals
    - gochecknoinits
    - gocognit
    - gocritic
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: cmd -> app -> controller, webhook -> view, certs -> pure -> api.
    # In lax mode the longest matching prefix decides, and whatever is not listed is allowed.
    depguard:
      rules:
        everywhere:
          list-mode: lax
          deny:
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: test against the local cluster}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against the local cluster}
        product:
          list-mode: lax
          files: ["**/api/**", "**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/espalier-k8s/espalier/test, desc: programs do not import test code}
        api:
          list-mode: strict
          files: ["**/api/v1alpha2/*.go", "!$test"]
          allow: [$gostd, k8s.io/api/, k8s.io/apimachinery/]
        pure:
          list-mode: strict
          files:
            - "**/internal/{tree,policy,propagate,rollout,quota,addon,chartaddons,certificate,admission,review}/**"
            - "!$test"
          allow:
            - $gostd
            - golang.org/x/time/rate
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/client-go/util/cert
            - k8s.io/client-go/util/keyutil
            - k8s.io/utils/
            - sigs.k8s.io/yaml
            - github.com/espalier-k8s/espalier/api
            - github.com/espalier-k8s/espalier/internal/addon
            - github.com/espalier-k8s/espalier/internal/policy
            - github.com/espalier-k8s/espalier/internal/propagate
            - github.com/espalier-k8s/espalier/internal/quota
            - github.com/espalier-k8s/espalier/internal/rollout
            - github.com/espalier-k8s/espalier/internal/tree
          deny:
            - {pkg: log, desc: pure packages never log}
            - {pkg: net/http, desc: pure packages have no client}
        below-controllers:
          list-mode: lax
          files: ["**/internal/{view,kinds,store,write,certs,work,events,version}/**", "!$test"]
          deny:
            - {pkg: github.com/espalier-k8s/espalier/internal/app, desc: imports run one way}
            - {pkg: github.com/espalier-k8s/espalier/internal/cli, desc: imports run one way}
            - {pkg: github.com/espalier-k8s/espalier/internal/controller, desc: imports run one way}
            - {pkg: github.com/espalier-k8s/espalier/internal/webhook, desc: imports run one way}
        controllers-and-webhooks:
          list-mode: lax
          files: ["**/internal/{controller,webhook}/**", "!$test"]
          allow: [github.com/espalier-k8s/espalier/internal/controller$]
          deny:
            - {pkg: github.com/espalier-k8s/espalier/internal/app, desc: imports run one way}
            - {pkg: github.com/espalier-k8s/espalier/internal/cli, desc: imports run one way}
            - {pkg: github.com/espalier-k8s/espalier/internal/controller, desc: they share only the packages below them}
            - {pkg: github.com/espalier-k8s/espalier/internal/webhook, desc: they share only the packages below them}
        app:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny:
            - {pkg: github.com/espalier-k8s/espalier/internal/cli, desc: the manager does not import the plugin}
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/espalier-k8s/espalier/internal/app, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/certs, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/controller, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/events, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/kinds, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/store, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/view, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/write, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/webhook, desc: the plugin uses only the pure packages and the API}
            - {pkg: github.com/espalier-k8s/espalier/internal/work, desc: the plugin uses only the pure packages and the API}
        mains:
          list-mode: lax
          files: ["**/cmd/{manager,kubectl-hns}/**", "!$test"]
          allow:
            - github.com/espalier-k8s/espalier/internal/app
            - github.com/espalier-k8s/espalier/internal/cli
            - github.com/espalier-k8s/espalier/internal/version
          deny:
            - {pkg: github.com/espalier-k8s/espalier/internal, desc: a main only calls app or cli}
  exclusions:
    presets: [std-error-handling]
    rules:
      # TestMain can hand its cluster to the tests in no other way.
      - path: main_test\.go$
        linters: [gochecknoglobals]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/espalier-k8s/espalier]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
