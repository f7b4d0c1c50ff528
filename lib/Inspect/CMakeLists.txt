zbrs_add_module(Inspect PUBLIC zbrs::Binary zbrs::Elf PRIVATE zbrs::Disasm)
