//===- Version.cpp - The release number -----------------------------------===//

#include "zbrs/Support/Version.h"

const char *zbrs::version() { return ZBRS_VERSION; }
