//===- Main.cpp - Catch2's entry point, compiled once ---------------------===//

#define CATCH_CONFIG_RUNNER
#include "Testing.h"

int main(int Argc, char **Argv) { return Catch::Session().run(Argc, Argv); }
