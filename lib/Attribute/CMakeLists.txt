zbrs_add_module(Attribute
  PUBLIC zbrs::Counts zbrs::Elf zbrs::Profile
  PRIVATE zbrs::Disasm TBB::tbb)
