//===- BoltFlags.h - llvm-bolt's flags that cannot change a profile -------===//
//
// perf2bolt is llvm-bolt under another name, so scripts pass one list of flags
// to both. These concern rewriting or printing. A profile that also covers the
// functions which they leave out does no harm.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TOOLS_ZBRS_CONVERT_BOLTFLAGS_H
#define ZBRS_TOOLS_ZBRS_CONVERT_BOLTFLAGS_H

#include "zbrs/Support/LLVM.h"

namespace zbrs {

/// Those that take a value only after '='.
constexpr StringRef BoltSwitches =
    "align-blocks alt-inst-has-padlen asm-dump assume-abi cg-from-perf-data "
    "cg-ignore-recursive-calls cg-use-split-hot-size check-encoding "
    "clone-constant-island compact-code-model conservative-instrumentation "
    "create-debug-names-section debug-skeleton-cu dot-tooltip-code "
    "dump-alt-instructions dump-data dump-dot-all dump-linux-exceptions "
    "dump-orc dump-para-sites dump-pci-fixups dump-smp-locks "
    "dump-static-calls dump-static-keys dyno-stats dyno-stats-all "
    "elim-link-veneers eliminate-unreachable enable-bat equalize-bb-counts "
    "fail-on-invalid-padding fix-block-counts fix-func-counts "
    "force-data-relocations force-patch frame-opt-rm-stores group-stubs "
    "help-hidden help-list help-list-hidden hot-data hot-functions-at-end "
    "hot-text hugify icf icp-eliminate-loads icp-inline icp-jt-targets "
    "icp-jump-tables-targets icp-old-code-sequence icp-use-mp "
    "indirect-call-promotion-use-mispredicts infer-fall-throughs "
    "infer-stale-profile inline-all inline-ap inline-memcpy "
    "inline-small-functions insert-retpolines instrument-calls "
    "instrument-hot-only instrumentation-file-append-pid "
    "instrumentation-no-counters-clear instrumentation-wait-forks "
    "iterative-guess jt-footprint-optimize-for-icache jt-footprint-reduction "
    "keep-aranges keep-nops keep-tmp long-jump-labels "
    "match-profile-with-function-hash match-with-call-graph "
    "min-branch-clusters no-huge-pages no-inline no-lse-atomics no-scan "
    "preserve-blocks-alignment print-adr-ldr-relaxation "
    "print-after-branch-fixup print-after-jt-footprint-reduction "
    "print-after-lowering print-aliases print-all print-all-options "
    "print-cache-metrics print-cfg print-clusters print-debug-info "
    "print-disasm print-dyno-stats-only print-estimate-edge-counts "
    "print-exceptions print-finalized print-fix-relaxations "
    "print-fix-riscv-calls print-fop print-globals print-icf print-icp "
    "print-inline print-jump-tables print-large-functions print-longjmp "
    "print-loops print-mem-data print-normalized print-optimize-bodyless "
    "print-options print-orc print-output-address-range print-peepholes "
    "print-plt print-pointer-auth-cfi-analyzer print-pointer-auth-cfi-fixup "
    "print-profile print-profile-stats print-regreassign print-relocations "
    "print-reordered print-reordered-data print-reordered-functions "
    "print-retpoline-insertion print-sctc print-sdt print-sections "
    "print-simplify-rodata-loads print-split print-stoke print-uce "
    "print-unknown print-veneer-elimination profile-ignore-hash reg-reassign "
    "relocs remove-symtab reorder-data-inplace reorder-functions-use-hot-size "
    "report-stale retpoline-lfence sequential-disassembly "
    "shorten-instructions simplify-conditional-tail-calls "
    "simplify-rodata-loads split-all-cold split-eh split-functions stoke "
    "strip-rep-ret time-build time-opts time-rewrite trap-avx512 "
    "trap-old-code update-branch-protection update-debug-sections "
    "use-aggr-reg-reassign use-compact-aligner use-edge-counts use-gnu-stack "
    "use-old-text verify-cfg x86-align-branch-boundary-hot-only "
    "x86-strip-redundant-address-size";

constexpr StringRef BoltFlagsWithValues =
    "align-blocks-min-size align-blocks-threshold align-functions "
    "align-functions-max-bytes align-text alt-inst-feature-size "
    "block-alignment bolt-id bolt-seed break-funcs cold-threshold "
    "comp-dir-override cu-processing-batch-size custom-allocation-vma "
    "debug-thread-count dump-cg dump-dot-func dwarf-output-path dwp "
    "dyno-stats-scale execution-count-threshold force-inline frame-opt funcs "
    "funcs-file funcs-file-no-regex funcs-no-regex function-order "
    "generate-function-order generate-link-sections hot-text-move-sections "
    "icp icp-calls-remaining-percent-threshold icp-calls-topn "
    "icp-calls-total-percent-threshold icp-funcs "
    "icp-jt-remaining-percent-threshold icp-jt-topn "
    "icp-jt-total-percent-threshold icp-mp-threshold icp-top-callsites "
    "icp-topn indirect-call-promotion indirect-call-promotion-calls-topn "
    "indirect-call-promotion-jump-tables-topn "
    "indirect-call-promotion-mispredict-threshold "
    "indirect-call-promotion-topn inline-limit inline-max-iters "
    "inline-small-functions-bytes instrumentation-binpath "
    "instrumentation-file instrumentation-max-size instrumentation-sleep-time "
    "jump-tables lite-threshold-count lite-threshold-pct log-file "
    "max-data-relocations max-funcs memcpy1-spec "
    "name-similarity-function-matching-threshold pad-funcs pad-funcs-before "
    "peepholes percentile-for-profile-quality-check plt "
    "print-dyno-opcode-stats print-function-statistics print-only "
    "print-only-file print-pseudo-probes print-sorted-by "
    "print-sorted-by-order r11-availability reorder-blocks reorder-data "
    "reorder-data-algo reorder-data-max-bytes reorder-data-max-symbols "
    "reorder-functions reorder-skip-symbols reorder-symbols report-bad-layout "
    "runtime-hugify-lib runtime-instrumentation-lib runtime-lib-init-hook "
    "sctc-mode shrink-wrapping-threshold skip-funcs skip-funcs-file "
    "skip-inline split-align-threshold split-strategy split-threshold "
    "stale-matching-max-func-size stale-matching-min-matched-block "
    "stale-threshold tail-duplication tasks-per-thread top-called-limit "
    "top-functions-for-profile-quality-check tsp-threshold";

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_CONVERT_BOLTFLAGS_H
