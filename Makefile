# Where `make push` sends the modules and the image, such as registry.example/team/podwright.
REGISTRY ?=
# Where `make push` and `make package` leave their results.
OUT ?= dist
# The Cargo profile of the programs that those two publish: release or dev.
PROFILE ?= release
# Where the source is published. It goes into each module's metadata.
export SOURCE_URL ?=

export TOOLS ?= $(CURDIR)/.tools
export CARGO_TARGET_DIR ?= $(CURDIR)/target
export PATH := $(PATH):$(TOOLS)/lint/bin:$(TOOLS)/e2e/bin:$(TOOLS)/push/bin
# The cluster tests depend on these versions, so here the pinned tools come first.
CLUSTER_TOOLS := cluster/bin helm/bin registry/usr/bin promtool/usr/bin busybox/bin
CLUSTER_PATH := PATH="$$(printf '$(TOOLS)/%s:' $(CLUSTER_TOOLS))$(PATH)"

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
MODULES := $(notdir $(wildcard policies/*))
YARDSTICKS := $(patsubst benches/yardsticks/%/,%,$(wildcard benches/yardsticks/*/))
DEBUG := $(CARGO_TARGET_DIR)/debug
RELEASE := $(CARGO_TARGET_DIR)/release
PUBLISHED := $(if $(filter dev,$(PROFILE)),$(DEBUG),$(RELEASE))
OS := $(shell uname -s | tr A-Z a-z)
ARCH := $(shell uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
# The controller's image holds dist/linux-<name>/podwright-controller for each. Empty means no image.
ARCHITECTURES ?= $(if $(filter linux,$(OS)),$(ARCH))
WASM := $(CARGO_TARGET_DIR)/wasm32-wasip1/wasm
ANNOTATE := cargo run --quiet --locked --package podwright-annotate --
XTASK := "$(DEBUG)/podwright-xtask"
# One set of features for everything that the tests run, so that each crate is compiled once.
WORKSPACE := --locked --workspace --all-features

.PHONY: help demo build modules programs yardsticks test e2e-tests cluster-tests lint fmt generate \
	bench fuzz static-controller push package policy.wasm annotated-policy.wasm clean prerequisites \
	registry xtask full-cli

help: ## List the targets
	@sed -n 's/^\([a-z0-9.%/-]*\):.*## /\1\t/p' Makefile | sed 's/%/<name>/' | expand -t 24

prerequisites:
	@scripts/check-prerequisites.sh

demo: dist/podwright.wasm ## Run the real combined module on an example, and show the diff
	cargo build --locked --package podwright-cli --no-default-features --features wasm
	@[ -e dist/bin/podwright ] || { mkdir -p dist/bin && install "$(DEBUG)/podwright" dist/bin/; }
	"$(DEBUG)/podwright" preview deploy/podwright.yaml examples/shop.yaml --module dist/podwright.wasm

dist/%.wasm: prerequisites ## Build one module
	scripts/wasm-cargo.sh build --package=$*-module
	@mkdir -p dist
	@$(ANNOTATE) "$(WASM)/$(subst -,_,$*)_module.wasm" $@ \
		$(firstword $(wildcard policies/$*/metadata.yml) metadata.yml) policies/$*/README.md

modules: prerequisites ## Build every module
	scripts/wasm-cargo.sh build $(MODULES:%=--package=%-module)
	@$(MAKE) --silent $(MODULES:%=dist/%.wasm)

build: modules ## Build every module, and the two programs in dist/bin/
	cargo build --locked --release --all-features --package podwright-cli --package podwright-controller
	@mkdir -p dist/bin
	install "$(RELEASE)/podwright" "$(RELEASE)/podwright-controller" dist/bin/

# The programs that the tests and the generators run.
programs: prerequisites
	cargo build $(WORKSPACE) --profile test --bins --tests

xtask: prerequisites
	cargo build --locked --package podwright-xtask

policy.wasm: dist/podwright.wasm ## The combined module without its metadata
	cp "$(WASM)/podwright_module.wasm" $@

annotated-policy.wasm: dist/podwright.wasm ## The combined module, ready to load
	cp dist/podwright.wasm $@

test: modules programs ## Run all tests that need only Rust; ONLY=name picks some
	cargo test $(WORKSPACE) -- $(ONLY)

e2e-tests: modules programs ## Run the cases through kwctl if it is on PATH, else through our host
	@scripts/install-tools.sh e2e
	CASE_TOOL="$(DEBUG)/case-tool" bats e2e.bats

cluster-tests: modules programs ## Run the tests on a real control plane and kubelet; ONLY=name picks some
	@scripts/install-tools.sh cluster
	@scripts/install-tools.sh push
	$(MAKE) static-controller PROFILE=dev
	@$(CLUSTER_PATH) cargo test $(WORKSPACE) --no-fail-fast --test cluster --test kubelet --test upstream \
		-- --test-threads=2 $(ONLY)

lint: programs ## Check formatting, lints, licences and generated files
	@scripts/install-tools.sh lint
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy $(WORKSPACE) --all-targets --test cluster --test kubelet --test upstream -- --deny warnings
	cargo clippy --locked --package podwright-cli --no-default-features -- --deny warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- --deny warnings
	scripts/wasm-cargo.sh clippy $(MODULES:%=--package=%-module) $(YARDSTICKS:%=--package=%-module) -- --deny warnings
	cargo deny $(WORKSPACE) check bans licenses sources
	shellcheck --external-sources .ci/run scripts/*.sh e2e.bats
	actionlint
	@scripts/install-tools.sh helm
	@$(CLUSTER_PATH) $(XTASK) generate --check

fmt: ## Format the code
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml

generate: programs ## Rewrite the files that follow from the Rust code and the chart
	"$(DEBUG)/podwright-controller" crd >charts/podwright/files/persistentpodstate-crd.yaml
	@scripts/install-tools.sh helm
	@$(CLUSTER_PATH) $(XTASK) generate

yardsticks: prerequisites
	scripts/wasm-cargo.sh build $(YARDSTICKS:%=--package=%-module)
	@mkdir -p dist/yardsticks
	@set -e; for name in $(YARDSTICKS); do \
		$(ANNOTATE) "$(WASM)/$${name}_module.wasm" dist/yardsticks/$$name.wasm benches/yardsticks/metadata.yml; \
	done

bench: modules yardsticks ## Run the benchmarks; ONLY=name picks some
	cargo build $(WORKSPACE) --release
	@! command -v policy-server >/dev/null || scripts/install-tools.sh cluster
	@$(CLUSTER_PATH) "$(RELEASE)/podwright-bench" $(ONLY)

fuzz: programs ## Fuzz each target for FUZZ_SECONDS; needs cargo-fuzz and a C++ compiler
	"$(DEBUG)/case-tool" seed fuzz/corpus
	scripts/fuzz.sh

# Linked statically, the controller needs no base image.
static-controller: prerequisites
	cargo rustc --locked --profile $(PROFILE) --package podwright-controller --bin podwright-controller \
		-- -Ctarget-feature=+crt-static
	install -D "$(PUBLISHED)/podwright-controller" dist/linux-$(ARCH)/podwright-controller

registry:
	@[ -n "$(REGISTRY)" ] || { echo "error: say where to push: make push REGISTRY=host/path" >&2; exit 2; }

push: registry modules $(if $(filter linux-$(ARCH),$(ARCHITECTURES:%=$(OS)-%)),static-controller) xtask ## Push every module and the controller's image to REGISTRY
	@command -v oras >/dev/null || scripts/install-tools.sh push
	@mkdir -p "$(OUT)"
	ARCHITECTURES="$(ARCHITECTURES)" scripts/push.sh "$(REGISTRY)" v$(VERSION) "$(OUT)" $(MODULES)
	$(XTASK) artifacthub --registry "$(REGISTRY)" --source-url "$(SOURCE_URL)" "$(OUT)/artifacthub"

full-cli: prerequisites
	cargo build --locked --profile $(PROFILE) --all-features --package podwright-cli

package: modules full-cli ## Leave in dist/ what a release attaches; REGISTRY goes into the chart
	@command -v helm >/dev/null || scripts/install-tools.sh helm
	PATH="$$PATH:$(TOOLS)/helm/bin" REGISTRY="$(REGISTRY)" \
		scripts/package.sh "$(PUBLISHED)/podwright" $(VERSION) $(OS)-$(ARCH) "$(OUT)" $(MODULES)

clean: ## Remove what was built
	rm -rf dist policy.wasm annotated-policy.wasm
	cargo clean
