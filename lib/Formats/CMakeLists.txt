zbrs_add_module(Formats
  PUBLIC zbrs::Counts zbrs::Flow
  PRIVATE zbrs::Binary zbrs::Elf TBB::tbb)
