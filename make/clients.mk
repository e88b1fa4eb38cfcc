# Thrift clients in other languages. `make test` runs tests/clients/ with the other pytest suites.

.PHONY: test-clients test-hbase-java

test-clients: python
	$(VENV)/bin/python -m pytest tests/clients

# Not part of `make test`: it needs the hbase-thrift jar, which not every Maven mirror has.
test-hbase-java: python
	$(VENV)/bin/python -m pytest tests/clients/check_hbase_java.py
