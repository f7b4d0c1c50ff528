//===- Main.cpp - Catch2's entry point, compiled once ---------------------===//

#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
