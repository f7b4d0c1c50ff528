zbrs_add_module(Attribute
  PUBLIC zbrs::Counts zbrs::Disasm zbrs::Elf zbrs::Preaggregated zbrs::Profile
  PRIVATE TBB::tbb)
