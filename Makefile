# `make demo` and `make test` install what they need: system packages where
# that is allowed, Python packages in etude's cache, and test tools in .tools.

ETUDE   := bin/etude
RELEASE := $(shell git describe --always --dirty 2>/dev/null)
AGENT   ?= tune
SEED    ?= 0

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
PYTHON_SOURCE := python/etude internal/workspace/sim.py bench/*.py
# The simulator's Python, with the test tools and this checkout's source ahead of the embedded copy.
PYTHON        := PYTHONPATH='$(CURDIR)/.tools/python:$(CURDIR)/python' $(ETUDE) python

.PHONY: build setup demo test lint bench

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-X etude/internal/cli.release=$(RELEASE)' -o $(ETUDE) ./cmd/etude

setup: build
	$(ETUDE) setup

demo: build
	$(ETUDE) demo --agent $(AGENT) --seed $(SEED)

test: setup .tools/python/installed .tools/clis/installed
	$(PYTHON) -m pytest -q python/tests
	go test -timeout 20m ./...

lint: .tools/bin/golangci-lint .tools/python/installed
	.tools/bin/golangci-lint run
	.tools/python/bin/ruff check
	.tools/python/bin/ruff format --check
	$(PYTHON) -m mypy $(PYTHON_SOURCE)

bench: setup
	bench/episodes

.tools/bin/golangci-lint:
	GOBIN='$(CURDIR)/.tools/bin' go install $(GOLANGCI_LINT)

.tools/python/installed: python/tests/requirements.txt | setup
	rm -rf $(@D)
	"$$($(ETUDE) python -c 'import sys; print(sys.executable)')" -m pip install --quiet --no-user --target $(@D) -r $<
	touch $@

# The real Claude Code and Codex, which the tests run against a mock model.
.tools/clis/installed: internal/agent/testdata/clis/package.json | setup
	@command -v npm >/dev/null || $(if $(filter 0,$(shell id -u)),,sudo -n) sh -c 'apt-get update -q && apt-get install -qy --no-install-recommends npm' || \
		{ echo 'The tests need Node.js and npm; install them, as with: sudo apt-get install npm' >&2; exit 1; }
	mkdir -p $(@D)
	cp $< $(@D)
	npm install --prefix $(@D) --no-package-lock --no-audit --no-fund
	touch $@
