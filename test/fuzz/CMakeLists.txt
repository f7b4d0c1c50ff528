# utils/fuzz.sh links these with libFuzzer. Other builds only compile them.
add_custom_target(zbrs-fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *Fuzzer.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM fuzzer)
  if(ZBRS_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${fuzzer} ${source})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT ${source})
  endif()
  target_link_libraries(${fuzzer} PRIVATE
    zbrs::Aggregate zbrs::Elf zbrs::Formats zbrs::Rewrite TBB::tbb)
  target_include_directories(${fuzzer}
                             PRIVATE ${PROJECT_SOURCE_DIR}/lib/Rewrite)
  add_dependencies(zbrs-fuzzers ${fuzzer})
endforeach()
