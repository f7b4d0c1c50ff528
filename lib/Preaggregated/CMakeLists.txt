zbrs_add_module(Preaggregated PUBLIC zbrs::Counts)
