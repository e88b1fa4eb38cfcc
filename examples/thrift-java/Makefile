IDL := ../../thrift/idl/hbase2.thrift
ARGS := 127.0.0.1 9090 3 1

.PHONY: all run
all: build/classes/Guestbook.class

run: all
	@java -cp "build/classes:$$(cat build/classpath)" Guestbook $(ARGS)

# Generated code needs the library of its compiler's version.
build/classpath: pom.xml
	mvn --batch-mode --quiet -Dthrift.version=$(lastword $(shell thrift -version)) \
		-Dmdep.outputFile=$@ -Dmdep.regenerateFile dependency:build-classpath

build/classes/Guestbook.class: Guestbook.java build/classpath $(IDL)
	mkdir -p build/generated
	thrift --gen java:generated_annotations=suppress -out build/generated $(IDL)
	javac -d build/classes -cp "$$(cat build/classpath)" -sourcepath build/generated $<
