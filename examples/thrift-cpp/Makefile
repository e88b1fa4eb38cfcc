IDL := ../../thrift/idl/hbase2.thrift
ARGS := 127.0.0.1 9090 3 1
CXXFLAGS := -std=c++17 -O0

.PHONY: all run
all: build/guestbook

run: all
	@build/guestbook $(ARGS)

build/THBaseService.cpp: $(IDL)
	mkdir -p build
	thrift --gen cpp:no_skeleton -out build $<
	touch $@

build/guestbook: guestbook.cpp build/THBaseService.cpp
	$(CXX) $(CXXFLAGS) -Ibuild $^ build/hbase2_types.cpp -lthrift -o $@
