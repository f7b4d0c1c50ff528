zbrs_add_module(Report
  PUBLIC zbrs::Aggregate zbrs::Flow zbrs::Formats zbrs::PerfData
  PRIVATE zbrs::Binary Boost::headers LLVMDemangle LLVMSymbolize)

# The web page carries its own style sheet and script.
file(READ Html/Report.css style)
file(READ Html/Report.js script)
set_property(DIRECTORY APPEND
             PROPERTY CMAKE_CONFIGURE_DEPENDS Html/Report.css Html/Report.js)
configure_file(Html/HtmlAssets.h.in HtmlAssets.h @ONLY)
target_include_directories(zbrsReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
