zbrs_add_module(PerfData PUBLIC zbrs::Counts PRIVATE TBB::tbb zstd::libzstd_shared)
