zbrs_add_module(Rewrite
  PUBLIC zbrs::Binary zbrs::Elf
  PRIVATE zbrs::Disasm zbrs::Harness LLVMDebugInfoDWARF LLVMObjCopy)
target_include_directories(zbrsRewrite PRIVATE .)

# The module is too large to compile as one file on a machine of few cores.
set_target_properties(zbrsRewrite PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(part IN ITEMS Equivalence Pins Repair)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${part})
endforeach()
