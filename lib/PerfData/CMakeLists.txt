zbrs_add_module(PerfData PUBLIC zbrs::Counts PRIVATE zstd::libzstd_shared)
