VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
FUZZTIME ?= 30s
# Property tests draw the same cases in every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

TOOLS := PATH="$(CURDIR)/.tools/bin:$$PATH"
PAGE  := internal/http/web

.PHONY: run build bundle test test-frameworks tools lint bench fuzz dist

run: build ## Serve every engine, with data in .data. ARGS adds flags.
	@scripts/tools.sh serve
	@$(TOOLS) exec bin/sqlgate serve --data-dir .data $(ARGS)

build: bundle ## Build bin/sqlgate.
	go build -ldflags "-X main.version=$(VERSION)" -o bin/sqlgate ./cmd/sqlgate

bundle: $(PAGE)/static/bundle/index.js ## Bundle the page's editor, which go build then embeds.

$(PAGE)/static/bundle/index.js: $(PAGE)/node_modules/.package-lock.json $(wildcard $(PAGE)/bundled/*)
	npm --prefix $(PAGE) run --silent bundle

$(PAGE)/node_modules/.package-lock.json: $(PAGE)/package-lock.json
	@command -v npm >/dev/null || { echo "The page's editor needs Node.js 20 or later with npm. Without it, use: go build ./cmd/sqlgate" >&2; exit 1; }
	npm --prefix $(PAGE) ci --ignore-scripts --no-audit --no-fund

# Each integration package starts servers of its own, so only two run at a time.
test: bundle ## Run every test but the frameworks'. TESTFLAGS adds flags, such as -race.
	@scripts/tools.sh test
	npm --prefix $(PAGE) test --silent
	$(TOOLS) go test -p 2 -timeout 15m $(TESTFLAGS) ./...

test-frameworks: ## Run Django, Rails, phpMyAdmin and other frameworks through a gate. TESTFLAGS adds flags.
	@scripts/tools.sh frameworks
	$(TOOLS) go test -tags frameworks -timeout 15m $(TESTFLAGS) ./integration/frameworks

tools: ## Put every missing server, client and linter into .tools/bin.
	@scripts/tools.sh

# The linter's cache is keyed by content but holds absolute paths, so two checkouts must not share one.
lint: bundle ## Run the linters, and check the page's types against the API.
	@scripts/tools.sh lint
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" .tools/bin/golangci-lint run --build-tags frameworks
	npm --prefix $(PAGE) run --silent lint

bench: ## Compare the gate with proxies that check nothing. ARGS adds flags.
	@scripts/tools.sh bench
	$(TOOLS) go run ./bench $(ARGS)

fuzz: bundle ## Run every fuzz target for FUZZTIME each.
	@scripts/tools.sh serve
	@$(TOOLS) scripts/fuzz.sh $(FUZZTIME)
	FUZZ_SECONDS=$(FUZZTIME:s=) npm --prefix $(PAGE) test --silent

dist: ## Build a release archive in dist/.
	scripts/dist.sh $(VERSION)
