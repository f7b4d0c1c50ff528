zbrs_add_module(Report PUBLIC zbrs::Aggregate)
