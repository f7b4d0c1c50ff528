zbrs_add_module(Record PUBLIC zbrs::Collect zbrs::Pmu zbrs::SoftSample)
