//===- ProbeSamples.cpp - Counts by pseudo-probe --------------------------===//

#include "CountSamples.h"

#include "zbrs/Support/ByteCursor.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCPseudoProbe.h"
#include "llvm/Support/MD5.h"

#include <deque>

namespace zbrs {

using Probe = llvm::MCDecodedPseudoProbe;
using InlineNode = llvm::MCDecodedPseudoProbeInlineTree;

#if LLVM_VERSION_MAJOR > 19
static void forEachProbe(const llvm::MCPseudoProbeDecoder &Decoder,
                         llvm::function_ref<void(const Probe &)> Visit) {
  llvm::for_each(Decoder.getAddress2ProbesMap(), Visit);
}
static uint32_t callSiteOf(const InlineNode &Node) {
  return std::get<1>(Node.getInlineSite());
}
#else
static void forEachProbe(const llvm::MCPseudoProbeDecoder &Decoder,
                         llvm::function_ref<void(const Probe &)> Visit) {
  for (const auto &[Address, Probes] : Decoder.getAddress2ProbesMap())
    llvm::for_each(Probes, Visit);
}
static uint32_t callSiteOf(const InlineNode &Node) {
  return std::get<1>(Node.ISite);
}
#endif

static const InlineNode &parentOf(const InlineNode &Node) {
  return *static_cast<const InlineNode *>(Node.Parent);
}

/// Returns the function into which \p Each has been inlined, at any depth.
static const InlineNode *outermostOf(const Probe &Each) {
  const InlineNode *Top = Each.getInlineTreeNode();
  while (Top->hasInlineSite())
    Top = &parentOf(*Top);
  return Top;
}

/// A call that lost its probe before it was inlined has no place in its caller,
/// so its code counts for the callee itself.
static bool hasCallSite(const InlineNode &Node) {
  return Node.hasInlineSite() && callSiteOf(Node);
}

namespace {

/// What .pseudo_probe_desc says of the functions that have one name.
struct Descriptor {
  StringRef Name;
  /// One for each definition, such as a weak one, in the order of linking.
  llvm::SmallVector<uint64_t, 1> Checksums;
  /// Where the checksums differ, the probes of the definition that was linked.
  const InlineNode *Linked = nullptr;
  uint64_t Checksum = 0;
  bool HasRun = false;
};

class ProbeCounter {
public:
  ProbeCounter(const DebugFile &Debug, const CodeCounts &Counts,
               llvm::UniqueStringSaver &Names)
      : Debug(Debug), Counts(Counts), Names(Names) {}

  Expected<FileSamples> run();

private:
  bool readDescriptors();
  Descriptor *describe(LinkAddress Start);
  bool decode();
  void chooseDefinitions();
  bool isLinked(const Probe &Each) const;
  sp::FunctionSamples &samplesOf(const InlineNode &Node);
  void addBody(const Probe &Each, uint64_t Count);
  void addCall(const Probe &Site, const CountedCall &Call);

  const DebugFile &Debug;
  const CodeCounts &Counts;
  llvm::UniqueStringSaver &Names;
  llvm::MCPseudoProbeDecoder Decoder;
  std::deque<Descriptor> Descriptors;
  llvm::DenseMap<uint64_t, Descriptor *> ByGuid;
  llvm::DenseMap<const InlineNode *, sp::FunctionSamples *> SamplesByNode;
  sp::FunctionSamples Discarded;
  FileSamples Result{{}, llvm::BitVector(Counts.Instructions.size())};
};

} // namespace

/// LLVM's decoder keeps only one descriptor of each name.
bool ProbeCounter::readDescriptors() {
  ByteCursor Table(Debug.file().findSection(".pseudo_probe_desc")->Contents);
  while (!Table.empty() && !Table.failed()) {
    auto Guid = Table.read<uint64_t>(), Checksum = Table.read<uint64_t>();
    StringRef Name = asText(Table.take(Table.readULEB()));
    // DenseMap keeps its two highest keys for itself.
    if (Guid > UINT64_MAX - 2)
      return false;
    Descriptor *&Known = ByGuid[Guid];
    if (!Known)
      Known = &Descriptors.emplace_back(
          Descriptor{.Name = Name, .Checksum = Checksum});
    Known->Checksums.push_back(Checksum);
  }
  return !Table.failed();
}

/// A symbol may have suffixes that its function's descriptor lacks, and its
/// probes may have some of them: those of the coroutine part f.llvm.1.resume
/// are of f.llvm.1. So each longer name becomes an alias of the descriptor.
Descriptor *ProbeCounter::describe(LinkAddress Start) {
  for (const Symbol &Each : Debug.symbolsAt(Start))
    for (StringRef Name = Each.Name;; Name = Name.rsplit('.').first) {
      if (Descriptor *Found = ByGuid.lookup(llvm::MD5Hash(Name))) {
        for (StringRef Longer = Each.Name; Longer != Name;
             Longer = Longer.rsplit('.').first)
          ByGuid[llvm::MD5Hash(Longer)] = Found;
        return Found;
      }
      if (!Name.contains('.'))
        break;
    }
  return nullptr;
}

/// Decodes the probes of the listed functions alone.
bool ProbeCounter::decode() {
  // Probes are placed by their function's name, so two functions of one name
  // cannot be told apart.
  llvm::DenseMap<uint64_t, uint64_t> Starts;
  llvm::DenseSet<uint64_t> Wanted, Ambiguous;
  for (const Symbol &Each : Debug.symbols())
    if (auto [Known, IsNew] =
            Starts.try_emplace(llvm::MD5Hash(Each.Name), raw(Each.Address));
        Known->second != raw(Each.Address))
      Ambiguous.insert(Known->first);

  llvm::DenseSet<const Descriptor *> Listed;
  Descriptor *Function = nullptr;
  FunctionId Last = NoFunction;
  for (const CountedInstruction &Each : Counts.Instructions) {
    if (std::exchange(Last, Each.Function) != Each.Function) {
      Function = describe(Each.Address);
      if (Function && !Ambiguous.contains(llvm::MD5Hash(Function->Name)))
        Listed.insert(Function);
    }
    if (Function)
      Function->HasRun |= Each.Count != 0;
  }
  for (auto [Guid, Described] : ByGuid)
    if (Listed.contains(Described))
      Wanted.insert(Guid);
  Bytes Table = Debug.file().findSection(".pseudo_probe")->Contents;
  return Wanted.empty() || Decoder.buildAddress2ProbeMap(
                               Table.data(), Table.size(), Wanted, Starts);
}

/// The linker keeps the probes of a definition that another has overridden, and
/// they decode to the code of that other. Those of the right definition all
/// fall on its instructions, and reach furthest into it.
void ProbeCounter::chooseDefinitions() {
  struct Fit {
    const InlineNode *Top = nullptr;
    bool HasStray = false;
    uint64_t Reach = 0;
  };
  // The call site of an outermost function is its position in the section.
  llvm::DenseMap<Descriptor *, std::map<uint32_t, Fit>> Definitions;
  forEachProbe(Decoder, [&](const Probe &Each) {
    const InlineNode *Top = outermostOf(Each);
    Descriptor *Function = ByGuid.lookup(Top->Guid);
    if (llvm::all_equal(Function->Checksums))
      return;
    Fit &Own = Definitions[Function][callSiteOf(*Top)];
    std::optional<uint32_t> Index =
        Counts.indexAt(LinkAddress(Each.getAddress()));
    // An instruction of a later function is no fit either.
    bool Fits =
        Index &&
        describe(std::ranges::lower_bound(Counts.Instructions,
                                          Counts.Instructions[*Index].Function,
                                          {}, &CountedInstruction::Function)
                     ->Address) == Function;
    Own = {Top, Own.HasStray || !Fits, std::max(Own.Reach, Each.getAddress())};
  });
  for (auto &[Function, Fits] : Definitions) {
    // If the linker has dropped some probes, the order no longer tells.
    if (Fits.size() != Function->Checksums.size())
      continue;
    auto Best = std::ranges::max_element(Fits, {}, [](const auto &Each) {
      return std::pair(!Each.second.HasStray, Each.second.Reach);
    });
    Function->Linked = Best->second.Top;
    Function->Checksum = Function->Checksums[std::distance(Fits.begin(), Best)];
  }
}

bool ProbeCounter::isLinked(const Probe &Each) const {
  const InlineNode *Top = outermostOf(Each);
  const Descriptor *Function = ByGuid.lookup(Top->Guid);
  return Function->HasRun &&
         (Function->Linked == Top || llvm::all_equal(Function->Checksums));
}

sp::FunctionSamples &ProbeCounter::samplesOf(const InlineNode &Node) {
  if (sp::FunctionSamples *Known = SamplesByNode.lookup(&Node))
    return *Known;
  sp::FunctionSamples *Samples = &Discarded;
  if (const Descriptor *Function = ByGuid.lookup(Node.Guid);
      Function && !isAmbiguous(Function->Name)) {
    StringRef Name = Names.save(Function->Name);
    Samples = hasCallSite(Node)
                  ? &inlinedSamples(samplesOf(parentOf(Node)),
                                    {callSiteOf(Node), 0}, Name)
                  : &Result.Functions.create(sp::SampleContext(Name));
    Samples->setFunctionHash(Function->Checksum);
  }
  return *(SamplesByNode[&Node] = Samples);
}

void ProbeCounter::addBody(const Probe &Each, uint64_t Count) {
  const InlineNode *Leaf = Each.getInlineTreeNode();
  samplesOf(*Leaf).addBodySamples(Each.getIndex(), Each.getDiscriminator(),
                                  Count);
  if (Each.isEntry())
    samplesOf(*Leaf).addHeadSamples(Count);
  for (; hasCallSite(*Leaf); Leaf = &parentOf(*Leaf))
    samplesOf(*Leaf).addTotalSamples(Count);
  samplesOf(*Leaf).addTotalSamples(Count);
}

void ProbeCounter::addCall(const Probe &Site, const CountedCall &Call) {
  LinkAddress Target = Counts.Instructions[Call.Target].Address;
  const Descriptor *Function = describe(Target);
  StringRef Callee =
      Function
          ? Function->Name
          : sp::FunctionSamples::getCanonicalFnName(Debug.symbolAt(Target));
  if (!Callee.empty() && Debug.isEntry(Target))
    samplesOf(*Site.getInlineTreeNode())
        .addCalledTargetSamples(Site.getIndex(), 0,
                                sp::FunctionId(Names.save(Callee)), Call.Count);
}

Expected<FileSamples> ProbeCounter::run() {
  if (!readDescriptors() || !decode())
    return fail("the pseudo-probes of '" + Debug.file().path() +
                    "' are damaged",
                "compile and link it again");
  chooseDefinitions();
  // LLVM's own search would find the call probes of any definition.
  llvm::DenseMap<uint32_t, const Probe *> CallSites;
  llvm::DenseSet<FunctionId> HaveProbes;
  forEachProbe(Decoder, [&](const Probe &Each) {
    auto Index = Counts.indexAt(LinkAddress(Each.getAddress()));
    if (!Index || !isLinked(Each))
      return;
    addBody(Each, Counts.Instructions[*Index].Count);
    HaveProbes.insert(Counts.Instructions[*Index].Function);
    if (Each.isCall())
      CallSites.try_emplace(*Index, &Each);
  });
  for (const CountedCall &Call : Counts.Calls)
    if (const Probe *Site =
            Call.Source ? CallSites.lookup(*Call.Source) : nullptr)
      addCall(*Site, Call);
  for (auto [Index, Each] : llvm::enumerate(Counts.Instructions))
    Result.IsCovered[Index] = HaveProbes.contains(Each.Function);
  return std::move(Result);
}

Expected<FileSamples> countProbes(const DebugFile &Debug,
                                  const CodeCounts &Counts,
                                  llvm::UniqueStringSaver &Names) {
  return ProbeCounter(Debug, Counts, Names).run();
}

} // namespace zbrs
