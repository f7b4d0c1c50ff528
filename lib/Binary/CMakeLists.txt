zbrs_add_module(Binary PUBLIC zbrs::Counts zbrs::Disasm zbrs::Elf PRIVATE TBB::tbb)
