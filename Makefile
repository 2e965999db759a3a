SHELL := bash
.SHELLFLAGS := -euo pipefail -c

# A tag on HEAD, else the chart's version.
VERSION ?= $(shell git describe --tags --exact-match 2>/dev/null || sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml)
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
IMAGE_PLATFORMS ?= linux/amd64,linux/arm64
FUZZTIME ?= 30s

# One set of build flags, so that every target shares the build cache.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CGO_ENABLED := 0

CLUSTER := etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm
TESTS := $(CLUSTER) prometheus promtool
# $(call with,PROGRAMS) fetches the programs and points STSGUARD_TOOLS at them.
with = STSGUARD_TOOLS=$$(hack/tools.sh $(1)); export STSGUARD_TOOLS;
# Go's cache of results does not see what other programs read, so the tests that run any always run.
UNCACHED_TEST := go test -count=1 -p 2 -parallel 6 -timeout 30m
WITH_PROGRAMS := ./deploy ./test/e2e
# These start goroutines. The end-to-end tests put the race detector into the binary that they run.
CONCURRENT := ./certs ./webhooks ./internal/cli/... ./internal/admission ./internal/cluster ./internal/monitor ./internal/record ./internal/telemetry
RULES := ./internal/config,./internal/workload,./internal/ownership,./internal/owner,./internal/chain,./internal/advice,./internal/admission
OTHERS = $(filter-out $(shell go list $(CONCURRENT) $(WITH_PROGRAMS)),$(shell go list ./...))

.PHONY: build demo playground test test-unit test-recorded test-real test-helm3 test-node test-gitops test-matrix golden fuzz ablate bench lint manifests image image-push dist

build:
	go build -o bin/ ./cmd/stsguard

demo:
	@$(call with,$(CLUSTER)) go run ./test/demo

playground:
	@$(call with,$(CLUSTER)) go run ./test/demo -playground

test:
	@go test $(OTHERS)
	CGO_ENABLED=1 go test -race $(CONCURRENT)
	$(call with,$(TESTS)) $(UNCACHED_TEST) $(WITH_PROGRAMS)

# All that needs no cluster and no other program. It fails below 90% of the rules' statements.
test-unit:
	@mkdir -p bin
	go test -coverpkg=$(RULES) -coverprofile=bin/rules.cover ./internal/... ./certs ./webhooks | sed -E '/^(\?|\s+github)/d; s/coverage: .*//'
	@go tool cover -func=bin/rules.cover | awk 'END { print "rules: " $$3 " of statements"; exit $$3 + 0 < 90 }'

# Replays real operators' traffic from a directory of recordings.
test-recorded:
	$(call with,$(CLUSTER)) STSGUARD_RECORDINGS="$(RECORDINGS)" $(UNCACHED_TEST) -tags recorded -run Recorded ./test/e2e

# Checks against real operators' writes, owners and CRDs, and against saved cases.
test-real:
	$(call with,$(CLUSTER)) STSGUARD_REAL_DATA="$(REAL_DATA)" $(UNCACHED_TEST) -tags recorded -run TestReal ./internal/cli/wait ./test/e2e

# The tests that rest on what Helm prints and does, with Helm 3. make test has Helm 4.
test-helm3:
	export HELM_VERSION=3.19.0; unset STSGUARD_TOOLS; $(call with,$(CLUSTER)) $(UNCACHED_TEST) -run TestTheIncident ./test/e2e

# Runs the image from the chart under a real kubelet and containerd, in namespaces of its own.
test-node:
	STSGUARD_HELM3=$${STSGUARD_HELM3:-$$(HELM_VERSION=3.19.0 STSGUARD_TOOLS= hack/tools.sh helm)/helm}; export STSGUARD_HELM3; \
	$(call with,$(CLUSTER) kubelet) go test -count=1 -timeout 30m -v -tags node ./test/node

# Runs deploy/examples under the real Flux and Argo CD, in a network namespace of its own. docs/development.md says what to pass.
test-gitops:
	go mod download
	$(call with,$(CLUSTER)) STSGUARD_GITOPS_PROGRAMS="$(PROGRAMS)" STSGUARD_GITOPS_CRDS="$(CRDS)" \
	  unshare --net --map-root-user sh -c 'ip link set lo up && $(UNCACHED_TEST) -v -tags gitops $(TEST_FLAGS) ./test/gitops'

test-matrix:
	for versions in 1.30.3/3.19.0 1.32.3/3.19.0 1.34.3/4.2.0; do \
	  export KUBERNETES_VERSION=$${versions%/*} HELM_VERSION=$${versions#*/}; unset STSGUARD_TOOLS; \
	  echo "Kubernetes $$KUBERNETES_VERSION, Helm $$HELM_VERSION"; \
	  $(call with,$(TESTS)) $(UNCACHED_TEST) $(WITH_PROGRAMS); \
	done

# Rewrites the golden files. Read the diff before you commit it.
golden:
	$(call with,$(CLUSTER)) UPDATE_GOLDEN=1 go test -count=1 -p 1 -run Golden ./...

fuzz:
	grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
	  go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; \
	done

# Switches off each clause in turn, and lists those that no test misses.
ablate:
	go run ./test/ablate ./internal/owner
	go run ./test/ablate -except '^(manifest|release|undo|wayback|edits)' ./internal/chain
	go run ./test/ablate -files '^loop' ./internal/workload

bench:
	@$(call with,$(CLUSTER) opa) go run ./test/bench $(BENCH)

lint:
	$(call with,golangci-lint) "$$STSGUARD_TOOLS/golangci-lint" run
	go vet -tags recorded,node,gitops ./...
	GOOS=darwin go vet ./...
	go build ./...

manifests:
	$(call with,helm) UPDATE_GOLDEN=1 go test -count=1 -run TestGoldenManifests ./deploy

image:
	go run ./hack/release -version $(VERSION) -platforms $(IMAGE_PLATFORMS) image

image-push:
	go run ./hack/release -version $(VERSION) -platforms $(IMAGE_PLATFORMS) -push "$(or $(IMAGE),$(error set IMAGE to a repository, such as registry.example.com/stsguard))" image

dist:
	$(call with,helm) go run ./hack/release -version $(VERSION) -platforms $(PLATFORMS) -helm "$$STSGUARD_TOOLS/helm" dist
