// Code for the compiler to compile while it is timed. No profile has seen it.

#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
