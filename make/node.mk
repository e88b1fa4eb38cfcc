# More arguments for node --test: make test-node NODE_TEST="--test-name-pattern=scan"
NODE_TEST ?=

NODE_TOOLS := node_modules/.bin
NODE_SOURCES := bindings-node examples/node
NODE_ADDON = target/debug/libwiderow_node.$(SHARED_SUFFIX)
PRETTIER = $(NODE_TOOLS)/prettier --log-level warn --print-width 100

.PHONY: node test-node test-install-node lint-node format-node
test: test-node
test-install: test-install-node
lint: lint-node
format: format-node

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

# Makes `require("widerow")` inside the checkout load the debug build.
node: build
	node bindings-node/build.js $(NODE_ADDON)

test-node: node node_modules/.package-lock.json
	$(NODE_TOOLS)/tsc -p examples/node
	node --test $(NODE_TEST) bindings-node/test/*.test.js

test-install-node: node_modules/.package-lock.json
	node --test bindings-node/test/install.js

lint-node: node_modules/.package-lock.json
	$(PRETTIER) --check $(NODE_SOURCES)
	$(NODE_TOOLS)/eslint --config bindings-node/eslint.config.js --max-warnings 0 bindings-node
	$(NODE_TOOLS)/tsc -p examples/node --noEmit

format-node: node_modules/.package-lock.json
	$(PRETTIER) --write $(NODE_SOURCES)
