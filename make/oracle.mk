# Apache HBase as a reference for widerow's answers. Too heavy for `make test`; see tests/oracle/.

ORACLE := .cache/oracle

.PHONY: oracle test-oracle

# Runs HBase on loopback until Ctrl-C, with Thrift1 on port 19090 and Thrift2 on 19091.
oracle: $(ORACLE)/built
	python3 tests/oracle/apache_hbase.py 19090 19091

$(ORACLE)/%.classpath: tests/oracle/%/pom.xml
	mvn --batch-mode --quiet --file $< -Dmdep.outputFile=$(abspath $@) -Dmdep.regenerateFile \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath

$(ORACLE)/built: $(ORACLE)/hbase.classpath $(ORACLE)/gateway.classpath $(wildcard tests/oracle/hbase/*.java)
	@javac -nowarn -proc:none -d $(ORACLE)/classes -cp "$$(cat $<)" tests/oracle/hbase/*.java
	touch $@

# Compares widerow with HBase. RECORD=1 rewrites tests/oracle/recorded.txt.gz.
test-oracle: python $(ORACLE)/built
	$(VENV)/bin/python -m pytest -o 'python_files=check_*.py' --timeout=3600 -s tests/oracle $(PYTEST)
