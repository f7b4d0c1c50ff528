//===- StagedFilesTest.cpp - Tests of outputs that appear together --------===//

#include "zbrs/Support/StagedFiles.h"

#include "Testing.h"

#include <filesystem>
#include <fstream>

using namespace zbrs;

TEST_CASE("a rename that fails undoes the earlier ones") {
  namespace fs = std::filesystem;
  TempPath Directory = llvm::cantFail(TempPath::makeDirectory("zbrs-test"));
  fs::path Root = Directory.path();
  std::ofstream(Root / "earlier") << "1";
  {
    StagedFiles Outputs;
    for (const char *Name : {"earlier", "new", "blocked"})
      llvm::cantFail(Outputs.write((Root / Name).string(), [](raw_ostream &OS) {
        OS << "22";
        return Error::success();
      }));
    fs::create_directory(Root / "blocked");
    CHECK(llvm::errorToBool(Outputs.commit()));
  }
  CHECK(fs::file_size(Root / "earlier") == 1);
  CHECK(std::distance(fs::directory_iterator(Root), {}) == 2);
}
