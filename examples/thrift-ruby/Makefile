IDL := ../../thrift/idl/hbase1.thrift
ARGS := 127.0.0.1 9090 3 1

.PHONY: all run
all: build/hbase.rb

run: all
	@ruby -I build guestbook.rb $(ARGS)

build/hbase.rb: $(IDL)
	mkdir -p build
	thrift --gen rb -out build $<
	touch $@
