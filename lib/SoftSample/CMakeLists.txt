find_package(zydis 4 REQUIRED CONFIG)
zbrs_add_module(SoftSample PUBLIC zbrs::Record
                PRIVATE zbrs::Interpret Zydis::Zydis)
