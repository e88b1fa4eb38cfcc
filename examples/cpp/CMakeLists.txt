cmake_minimum_required(VERSION 3.16)
project(link_graph CXX)

find_package(widerow 0.1 REQUIRED)

add_executable(link_graph link_graph.cpp)
target_compile_features(link_graph PRIVATE cxx_std_17)
target_link_libraries(link_graph PRIVATE widerow::widerow)

# The same program, with no need of libwiderow at run time.
add_executable(link_graph_static link_graph.cpp)
target_compile_features(link_graph_static PRIVATE cxx_std_17)
target_link_libraries(link_graph_static PRIVATE widerow::static)
