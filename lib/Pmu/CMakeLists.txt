zbrs_add_module(Pmu PUBLIC zbrs::Support)
