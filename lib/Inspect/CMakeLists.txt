zbrs_add_module(Inspect PUBLIC zbrs::Binary)
