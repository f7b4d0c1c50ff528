zbrs_add_module(Binary PUBLIC zbrs::Disasm zbrs::Elf PRIVATE TBB::tbb)
