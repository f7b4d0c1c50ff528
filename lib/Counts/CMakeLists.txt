zbrs_add_module(Counts PUBLIC zbrs::Support)
