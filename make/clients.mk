# Thrift clients in other languages. `make test` runs tests/clients/ with the other pytest suites.

.PHONY: test-clients

test-clients: python
	$(VENV)/bin/python -m pytest tests/clients
