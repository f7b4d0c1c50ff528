zbrs_add_module(Input
  PUBLIC zbrs::Binary zbrs::Counts zbrs::Elf zbrs::Flow zbrs::Formats
  PRIVATE zbrs::Aggregate zbrs::PerfData zbrs::Stale TBB::tbb)
