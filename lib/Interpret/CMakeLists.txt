if(NOT ZBRS_HOST_IS_X86)
  return()
endif()

find_package(zydis 4 REQUIRED CONFIG)
zbrs_add_module(Interpret PUBLIC zbrs::PerfData PRIVATE Zydis::Zydis)
