if(NOT ZBRS_HOST_IS_X86)
  return()
endif()

zbrs_add_module(Interpret PUBLIC zbrs::PerfData PRIVATE Zydis::Zydis)
