//===- YamlProfile.h - A profile by basic block ---------------------------===//
//
// What BOLT's YAML holds. Unlike a FdataProfile, which names offsets, it names
// blocks by their index in address order, and carries hashes with which BOLT
// checks a function or finds its blocks again in a changed build.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_FORMATS_BOLT_YAMLPROFILE_H
#define ZBRS_FORMATS_BOLT_YAMLPROFILE_H

#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <string>
#include <vector>

namespace zbrs {

/// A call, or a jump that leaves the function.
struct YamlCall {
  uint32_t Offset; ///< From the start of the block.
  uint32_t Callee; ///< A YamlFunction::Id, or zero if unknown.
  uint32_t Entry;  ///< Zero, or k for the callee's k-th secondary entry.
  uint64_t Count;
  uint64_t Mispredicted;
};

struct YamlSuccessor {
  uint32_t Index;
  uint64_t Count;
  uint64_t Mispredicted;
};

struct YamlBlock {
  uint32_t Index;
  uint32_t Instructions;
  uint64_t Hash;
  /// The arrivals from outside. BOLT works out the rest from the edges.
  uint64_t Executions;
  uint64_t Samples; ///< Only in a profile of IP samples.
  llvm::SmallVector<YamlCall, 1> Calls;
  llvm::SmallVector<YamlSuccessor, 2> Successors;
  uint32_t Offset = 0; ///< In the function. Only toYaml() knows it.
};

struct YamlFunction {
  std::string Name;
  uint32_t Id; ///< From 1, and unique in the profile.
  uint64_t Hash;
  uint64_t Executions;
  uint32_t BlockCount; ///< Zero, as is Hash, if the function has no graph.
  /// In order of Index. Those that never ran may be left out.
  std::vector<YamlBlock> Blocks;
  uint64_t ExternalEntries = 0; ///< From unknown code. BOLT 19 refuses any.
};

enum class HashFunction { StdHash, Xxh3 };

struct YamlProfile {
  std::string BinaryName;
  std::string BuildId; ///< In hex; may be empty.
  /// Whether it was made of IP samples, rather than of branches.
  bool HasIpSamples = false;
  std::vector<std::string> Events;
  std::vector<YamlFunction> Functions;
  std::string Origin = "zbrs";
  bool HasMemoryEvents = false;
  /// Whether blocks are numbered depth first, as in old files, not by address.
  bool IsDfsOrder = false;
  HashFunction Hashing = HashFunction::Xxh3;
};

/// A key that YamlProfile has no place for is an error, so nothing is dropped
/// unseen. Errors name the line, and leave it to the caller to name the file.
Expected<YamlProfile> readYaml(LineReader &Lines);

/// Writes everything in the profile's order. BOLT 19 knows all the keys but
/// 'extern', which is written only where there are ExternalEntries.
void writeYaml(const YamlProfile &Source, raw_ostream &OS);

} // namespace zbrs

#endif // ZBRS_FORMATS_BOLT_YAMLPROFILE_H
