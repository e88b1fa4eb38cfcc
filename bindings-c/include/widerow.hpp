// widerow for C++17: handles that free themselves, string_view, range-for and exceptions.
//
// It is header-only, over widerow.h, and keeps that header's rules for threads: a const method may
// be called from any number of threads at once, and any other from one at a time.

#ifndef WIDEROW_HPP
#define WIDEROW_HPP

#include "widerow/connection.hpp"

#endif
