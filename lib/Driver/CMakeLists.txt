zbrs_add_module(Driver PUBLIC zbrs::SoftSample)
