zbrs_add_module(Continuous
  PUBLIC zbrs::Record
  PRIVATE zbrs::Aggregate zbrs::Collect zbrs::Counts zbrs::Elf TBB::tbb)
