zbrs_add_module(Input
  PUBLIC zbrs::Counts zbrs::Flow zbrs::Formats
  PRIVATE zbrs::Aggregate zbrs::Elf zbrs::PerfData TBB::tbb)
