zbrs_add_module(Input
  PUBLIC zbrs::Counts zbrs::Elf zbrs::Flow zbrs::Formats
  PRIVATE zbrs::Aggregate zbrs::Binary zbrs::PerfData TBB::tbb)
