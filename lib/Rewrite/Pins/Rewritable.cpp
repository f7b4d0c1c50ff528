//===- Rewritable.cpp - What llvm-bolt cannot take ------------------------===//

#include "zbrs/Rewrite/Rewritable.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/Compiler.h"
#include "zbrs/Support/Failure.h"

namespace zbrs {

/// Rejects Go code. Its pclntab holds code offsets that have no relocations.
static Error checkRuntime(const ElfFile &File) {
  bool IsGo = llvm::any_of(File.sections(), [](const Section &Each) {
    return Each.Name.ends_with(".gopclntab");
  });
  if (Error Err = File.forEachSymbol(
          [&](const Symbol &Sym) { IsGo |= Sym.Name == "runtime.pclntab"; }))
    return Err;
  if (!IsGo)
    return Error::success();
  return fail("'" + File.path() +
                  "' has Go code, whose runtime keeps a table of code "
                  "addresses that llvm-bolt cannot update",
              "use Go's own optimisation, 'go build -pgo'; C code can be "
              "optimised as a shared library of its own");
}

static std::string spellLinkFlags(const ElfFile &File, bool IsStripped) {
  Compiler Maker = guessCompiler(File);
  if (Maker == Compiler::Rustc)
    return std::string(
               "build it with RUSTFLAGS='-C link-arg=-Wl,--emit-relocs'") +
           (IsStripped ? " and with strip = false in Cargo's profile" : "") +
           "\nif only a library in it is Rust, link it with -Wl,--emit-relocs";
  return std::string("link it with -Wl,--emit-relocs") +
         (IsStripped ? " and without -s, and do not strip it" : "") +
         formatv(
             "\nthat is a flag for {0}, which most builds take from LDFLAGS",
             Maker == Compiler::Clang ? "clang" : "gcc")
             .str();
}

Error checkRewritable(const ElfFile &File) {
  if (File.isBoltOutput())
    return fail(
        "llvm-bolt has already optimised '" + File.path() + "'",
        "give the file that the linker wrote; to use a recording of this "
        "one, make a profile of it with zbrs-convert, and pass that as " +
            Setting::Profile);
  if (Error Err = checkRuntime(File))
    return Err;
  if (!File.findSection(".symtab"))
    return fail("'" + File.path() + "' is stripped of its symbols",
                spellLinkFlags(File, /*IsStripped=*/true));
  if (!File.findSection(".rela.text"))
    return fail("'" + File.path() +
                    "' has no relocations, so llvm-bolt cannot move its "
                    "functions",
                spellLinkFlags(File, /*IsStripped=*/false));
  return Error::success();
}

} // namespace zbrs
