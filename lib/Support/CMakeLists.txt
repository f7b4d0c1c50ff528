zbrs_add_module(Support PUBLIC LLVMSupport)
target_include_directories(zbrsSupport SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_compile_definitions(zbrsSupport PRIVATE
                           ZBRS_VERSION="${PROJECT_VERSION}")
