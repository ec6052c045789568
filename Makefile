# Where `make push` sends the modules, such as registry.example/team/podwright.
REGISTRY ?=
# Where the source is published. It goes into each module's metadata.
SOURCE_URL ?=

export TOOLS ?= $(CURDIR)/.tools
export CARGO_TARGET_DIR ?= $(CURDIR)/target
export PATH := $(PATH):$(TOOLS)/lint/bin:$(TOOLS)/e2e/bin:$(TOOLS)/push/bin
# The cluster tests depend on these versions, so here the pinned tools come first.
CLUSTER_PATH := PATH="$(TOOLS)/cluster/bin:$(TOOLS)/registry/usr/bin:$(TOOLS)/promtool/usr/bin:$(PATH)"

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
MODULES := $(notdir $(wildcard policies/*))
YARDSTICKS := accept echo typed
NATIVE := $(CARGO_TARGET_DIR)/release
WASM := $(CARGO_TARGET_DIR)/wasm32-wasip1/wasm
XTASK := "$(NATIVE)/podwright-xtask"
# One profile and one set of features for everything, so that wasmtime is compiled once.
WORKSPACE := --locked --release --workspace --all-features

.PHONY: help demo build native yardsticks test e2e-tests cluster-tests lint fmt generate bench \
	fuzz push policy.wasm annotated-policy.wasm clean

help: ## List the targets
	@sed -n 's/^\([a-z0-9.-]*\):.*## /\1\t/p' Makefile | expand -t 24

demo: build ## Run the real combined module on an example, and show the diff
	dist/bin/podwright preview examples/shop.yaml --module dist/podwright.wasm

native:
	@scripts/check-prerequisites.sh
	cargo build $(WORKSPACE)

build: native ## Build dist/<name>.wasm and dist/bin/
	scripts/wasm-cargo.sh build $(MODULES:%=--package=%-module)
	@set -e; for module in $(MODULES); do \
		metadata=policies/$$module/metadata.yml; [ $$module != podwright ] || metadata=metadata.yml; \
		$(XTASK) annotate --metadata $$metadata --usage policies/$$module/README.md \
			--source-url "$(SOURCE_URL)" "$(WASM)/$$(echo $$module | tr - _)_module.wasm" dist/$$module.wasm; \
	done
	@mkdir -p dist/bin
	install "$(NATIVE)/podwright" "$(NATIVE)/podwright-controller" dist/bin/

policy.wasm: build ## The combined module without its metadata
	cp "$(WASM)/podwright_module.wasm" $@

annotated-policy.wasm: build ## The combined module, ready to load
	cp dist/podwright.wasm $@

test: build ## Run all tests that need only Rust
	cargo test $(WORKSPACE)

e2e-tests: build ## Run the cases through kwctl if it is on PATH, else through our host
	@scripts/install-tools.sh e2e
	CASE_TOOL="$(NATIVE)/case-tool" bats e2e.bats

cluster-tests: build ## Run the tests on a real control plane; ONLY=name picks some
	@scripts/install-tools.sh cluster
	@scripts/install-tools.sh push
	@$(CLUSTER_PATH) cargo test $(WORKSPACE) --test cluster -- --test-threads=2 $(ONLY)

lint: native ## Check formatting, lints, licences and generated files
	@scripts/install-tools.sh lint
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --workspace --all-features --all-targets --test cluster -- --deny warnings
	cargo clippy --locked --package podwright-cli -- --deny warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- --deny warnings
	scripts/wasm-cargo.sh clippy $(MODULES:%=--package=%-module) $(YARDSTICKS:%=--package=%-module) -- --deny warnings
	cargo deny --locked --workspace --all-features check bans licenses sources
	shellcheck --external-sources .ci/run scripts/*.sh e2e.bats
	actionlint
	$(XTASK) generate --check

fmt: ## Format the code
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml

generate: native ## Rewrite the files that follow from the Rust types
	$(XTASK) generate
	"$(NATIVE)/podwright-controller" crd >charts/podwright/files/persistentpodstate-crd.yaml

yardsticks: native
	scripts/wasm-cargo.sh build $(YARDSTICKS:%=--package=%-module)
	@set -e; for name in $(YARDSTICKS); do \
		$(XTASK) annotate --metadata benches/yardsticks/metadata.yml "$(WASM)/$${name}_module.wasm" dist/yardsticks/$$name.wasm; \
	done

bench: build yardsticks ## Run the benchmarks; ONLY=name picks some
	@! command -v policy-server >/dev/null || scripts/install-tools.sh cluster
	@$(CLUSTER_PATH) "$(NATIVE)/podwright-bench" $(ONLY)

fuzz: native ## Fuzz each target for FUZZ_SECONDS; needs cargo-fuzz and a C++ compiler
	"$(NATIVE)/case-tool" seed fuzz/corpus
	scripts/fuzz.sh

push: ## Push every module to REGISTRY
	@[ -n "$(REGISTRY)" ] || { echo "error: say where to push: make push REGISTRY=host/path" >&2; exit 2; }
	@command -v oras >/dev/null || scripts/install-tools.sh push
	$(MAKE) build
	scripts/push.sh "$(REGISTRY)" v$(VERSION) $(MODULES) >dist/pushed.txt
	@cat dist/pushed.txt
	$(XTASK) artifacthub --registry "$(REGISTRY)" --source-url "$(SOURCE_URL)" dist/artifacthub

clean: ## Remove what was built
	rm -rf dist policy.wasm annotated-policy.wasm
	cargo clean
