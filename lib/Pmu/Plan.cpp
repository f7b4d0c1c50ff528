//===- Plan.cpp - What the collector is to open ---------------------------===//

#include "zbrs/Pmu/Plan.h"
