VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
SERVERS := mcp-db mcp-tasks
BIN := bin
# zsh and sh leave the ~ in PREFIX=~/.local as it is.
INSTALL_DIR := $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))/bin
TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT := $(TOOLS)/bin/golangci-lint
CLIENTS := $(TOOLS)/clients/node_modules/.bin
NFPM := $(TOOLS)/bin/nfpm

.PHONY: build install dist mariadb demo bench soak test test-browser test-mysql test-mariadb-11.8 test-galera test-checkers test-ollama test-clients lint docs clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X mcp-servers/shared/cli.Version=$(VERSION)' -o $(BIN)/ $(addprefix ./,$(SERVERS))

install: build
	mkdir -p "$(INSTALL_DIR)"
	install -m 755 $(addprefix $(BIN)/,$(SERVERS)) "$(INSTALL_DIR)"

dist: $(NFPM)
	VERSION=$(VERSION) PLATFORMS='$(PLATFORMS)' NFPM=$(NFPM) deploy/dist.sh

$(NFPM):
	GOBIN=$(TOOLS)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

mariadb:
	@deploy/require.sh mariadb

demo: build mariadb
	@go run ./shared/dev/demo

# The peers need Node 22, which micromamba fetches if the one on PATH is older.
NEW_NODE = $(shell node -e 'if (parseInt(process.versions.node) >= 22) console.log("yes")' 2>/dev/null)
bench: build mariadb
	$(if $(NEW_NODE),,@$(MAKE) -s $(TOOLS)/node/bin/node)
	PATH="$(TOOLS)/node/bin:$$PATH" go run ./shared/dev/bench $(ARGS)

$(TOOLS)/node/bin/node:
	micromamba create -y -q -p $(TOOLS)/node -c conda-forge nodejs=22

soak: build mariadb
	@deploy/require.sh sshd
	go run ./shared/dev/soak $(ARGS)

docs: build
	deploy/tool-reference.sh >docs/tools.md

test: mariadb
	@deploy/require.sh compiler
	@deploy/require.sh sshd
	CGO_ENABLED=1 go test -race -timeout 60m work

# Drives the board in the Chromium or Chrome on PATH.
test-browser:
	go test -count=1 -timeout 30m -tags browser -run TestBrowser ./mcp-tasks/e2e

# Set TEST_MYSQLD to a mysqld of your own, or have micromamba fetch one.
TEST_MYSQLD ?= $(TOOLS)/mysql/bin/mysqld
test-mysql: $(TEST_MYSQLD)
	@deploy/require.sh sshd
	TEST_MYSQLD=$(TEST_MYSQLD) go test -timeout 60m work

$(TOOLS)/mysql/bin/mysqld:
	micromamba create -y -q -p $(TOOLS)/mysql -c conda-forge mysql-server

# MariaDB 11.8 comes from Debian 13, whatever this system is. Unpacking it needs root.
test-mariadb-11.8: $(TOOLS)/mariadb-11.8/bin/mariadbd
	@deploy/require.sh sshd
	PATH="$(dir $<):$$PATH" go test -count=1 -timeout 60m work

$(TOOLS)/mariadb-11.8/bin/mariadbd:
	deploy/mariadb-from-debian.sh trixie $(TOOLS)/mariadb-11.8

# Runs agents on three nodes of a Galera cluster on loopback, and kills one.
test-galera: mariadb
	@deploy/require.sh galera
	go test -count=1 -timeout 30m -tags galera -run TestGalera ./mcp-tasks/e2e

# .ci/install-checkers installs the linters that these tests run.
test-checkers:
	PATH="$(TOOLS)/bin:$$PATH" go test -count=1 -timeout 30m -tags checkers ./mcp-tasks/internal/quality/linters

# Uses the ollama on PATH, or has micromamba fetch one. The test starts a server of its own.
test-ollama: $(if $(shell command -v ollama),,$(TOOLS)/ollama/bin/ollama)
	PATH="$$PATH:$(TOOLS)/ollama/bin" go test -count=1 -v -tags ollama -run TestRealServer ./mcp-tasks/internal/infrastructure/ollama

$(TOOLS)/ollama/bin/ollama:
	micromamba create -y -q -p $(TOOLS)/ollama -c conda-forge 'ollama=*=cpu*'

# Runs the real Claude Code and Codex against a scripted model, with no network but loopback. Needs Linux and npm.
test-clients: $(CLIENTS)/claude
	go vet -tags clients work
	PATH="$(CLIENTS):$$PATH" unshare --map-root-user --net \
		sh -c 'ip link set lo up && go test -count=1 -timeout 30m -tags clients -run TestClients work'

$(CLIENTS)/claude:
	npm install --prefix $(TOOLS)/clients @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4

lint: build $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l shared $(SERVERS)); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags browser,checkers,clients,galera,ollama work
	$(GOLANGCI_LINT) run ./shared/... ./mcp-db/... ./mcp-tasks/...
	@deploy/tool-reference.sh | diff docs/tools.md - || { echo 'docs/tools.md is out of date: run make docs'; exit 1; }
	MCP_TASKS_STORE=embedded CONTRACTS_DIR=deploy/contracts bin/mcp-tasks call contracts_validate

$(GOLANGCI_LINT):
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

clean:
	rm -rf bin dist
