add_library(zbrsTool STATIC
  common/CommandLine.cpp common/Console.cpp common/ProgressLine.cpp)
target_include_directories(zbrsTool PUBLIC common)
target_link_libraries(zbrsTool PUBLIC zbrs::Support Boost::program_options)

file(GLOB tools LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} zbrs-*)
add_custom_target(zbrs-tools)
foreach(tool IN LISTS tools)
  file(GLOB sources CONFIGURE_DEPENDS ${tool}/*.cpp)
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE zbrsTool zbrs::Driver)
  target_link_options(${tool} PRIVATE LINKER:--gc-sections,--as-needed)
  add_dependencies(zbrs-tools ${tool})
  install(TARGETS ${tool})
endforeach()
