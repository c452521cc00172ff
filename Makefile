VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SERVERS := mcp-db mcp-tasks
GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X mcp-servers/shared/cli.Version=$(VERSION)'
TOOLS := $(CURDIR)/.tools
GOLANGCI_LINT := $(TOOLS)/bin/golangci-lint

.PHONY: build mariadb demo test test-mysql lint docs clean

build:
	$(GO_BUILD) -o bin/ $(addprefix ./,$(SERVERS))

mariadb:
	@deploy/install-mariadb.sh

demo: build mariadb
	@go run ./shared/cmd/demo

test: mariadb
	go test -race -timeout 30m work

# Set TEST_MYSQLD to a mysqld of your own, or have micromamba fetch one.
TEST_MYSQLD ?= $(TOOLS)/mysql/bin/mysqld
test-mysql: $(TEST_MYSQLD)
	TEST_MYSQLD=$(TEST_MYSQLD) go test -timeout 30m work

$(TOOLS)/mysql/bin/mysqld:
	micromamba create -y -q -p $(TOOLS)/mysql -c conda-forge mysql-server

lint: build $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l shared $(SERVERS)); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags browser,checkers,ollama work
	$(GOLANGCI_LINT) run ./shared/... ./mcp-db/... ./mcp-tasks/...
	MCP_TASKS_STORE=embedded CONTRACTS_DIR=deploy/contracts bin/mcp-tasks call contracts_validate

$(GOLANGCI_LINT):
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

clean:
	rm -rf bin dist
