zbrs_add_module(Elf PUBLIC zbrs::Counts LLVMObject)
