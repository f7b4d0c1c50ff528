zbrs_add_module(Attribute
  PUBLIC zbrs::Counts zbrs::Disasm zbrs::Elf zbrs::Profile
  PRIVATE TBB::tbb)
