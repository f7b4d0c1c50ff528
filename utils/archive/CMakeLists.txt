# The programs that only utils/archive.sh installs. Launcher.cpp explains them.

function(zbrs_add_launcher name programs)
  add_executable(${name} EXCLUDE_FROM_ALL Launcher.cpp)
  target_compile_definitions(${name} PRIVATE ZBRS_PROGRAMS="${programs}")
  target_link_options(${name} PRIVATE -static)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY .)
endfunction()

zbrs_add_launcher(tool-launcher ../lib/zbrs/bin)
zbrs_add_launcher(bolt-launcher ../../lib/zbrs/bin)
add_library(zbrs-restore MODULE EXCLUDE_FROM_ALL Restore.cpp)

add_custom_target(zbrs-launchers)
add_dependencies(zbrs-launchers tool-launcher bolt-launcher zbrs-restore)
