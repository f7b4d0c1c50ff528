zbrs_add_module(Formats
  PUBLIC zbrs::Binary zbrs::Counts zbrs::Flow
  PRIVATE zbrs::Disasm zbrs::Elf TBB::tbb)
