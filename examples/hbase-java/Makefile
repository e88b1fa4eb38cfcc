.PHONY: run
run: build/classpath
	@java -cp ".:$$(cat $<)" Students.java $(ARGS)

build/classpath: pom.xml
	mvn --batch-mode --quiet -Dmdep.outputFile=$@ -Dmdep.regenerateFile dependency:build-classpath
