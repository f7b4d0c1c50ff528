//===- GraphSet.h - The graphs of a binary's functions --------------------===//
//
// Decoding is most of the cost of attribution, so a graph is built only when it
// is asked for, and only once.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_BINARY_GRAPHSET_H
#define ZBRS_BINARY_GRAPHSET_H

#include "zbrs/Binary/Cfg.h"
#include "zbrs/Elf/References.h"

namespace zbrs {

class GraphSet {
public:
  /// \p Program must outlive the set.
  explicit GraphSet(const Binary &Program);

  const Binary &program() const { return Program; }

  /// Builds those of \p Wanted that are missing, in parallel. This scans all
  /// the code for ways into them, so ask for many at a time.
  void build(std::span<const FunctionId> Wanted);

  /// Also builds their Cfg::TableNeighbours, and theirs.
  void buildWithNeighbours(std::span<const FunctionId> Wanted);

  /// Empty if the function has no graph, or that has not been built.
  const Cfg &operator[](FunctionId Id) const {
    return Graphs[Id] ? *Graphs[Id] : NoGraph;
  }

  /// See readAbsoluteOperands().
  std::span<const Reference> absoluteOperands();

private:
  void buildMissing(std::span<const FunctionId> Wanted, bool ScansCode);

  const Binary &Program;
  std::vector<std::unique_ptr<Cfg>> Graphs;
  Cfg NoGraph;
  std::optional<std::vector<Reference>> Absolute;
};

/// A file with its functions and their graphs. A tool makes one for each
/// binary, and all its steps share that.
class LoadedBinary {
public:
  explicit LoadedBinary(std::unique_ptr<ElfFile> File = nullptr)
      : File(std::move(File)) {}

  /// Reads only the headers, so that a wrong file is refused at once.
  static Expected<LoadedBinary> open(StringRef Path);

  /// Reads the symbols and tables, which graphs() needs, unless it has already.
  Error load(bool AllowStripped = false);

  const ElfFile &file() const { return *File; }
  const Binary &program() const { return *Program; }
  GraphSet &graphs() const { return *Graphs; }

private:
  std::unique_ptr<ElfFile> File;
  std::unique_ptr<Binary> Program;
  std::unique_ptr<GraphSet> Graphs;
};

} // namespace zbrs

#endif // ZBRS_BINARY_GRAPHSET_H
