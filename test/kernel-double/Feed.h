//===- Feed.h - What the simulated hardware sees --------------------------===//
//
// A feed, which test/bin/make-feed writes, has a line for each happening, with
// numbers in hex:
//
//   exec NAME
//   map START SIZE OFFSET BUILD-ID PATH
//   stack IP FROM TO FROM TO ...          newest first, the kernel's included
//
// Which records a line becomes depends on the machine and on the event.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_KERNEL_DOUBLE_FEED_H
#define ZBRS_TEST_KERNEL_DOUBLE_FEED_H

#include "Rules.h"

namespace zbrs::kernel {

/// Whose record it is.
struct Origin {
  uint64_t Id;
  uint32_t Pid;
};

bool isStack(const std::string &Line);

/// The records that \p Source writes for \p Line, if any.
std::string encode(const Setup &World, const Event &Source, Origin From,
                   const std::string &Line);

} // namespace zbrs::kernel

#endif // ZBRS_TEST_KERNEL_DOUBLE_FEED_H
