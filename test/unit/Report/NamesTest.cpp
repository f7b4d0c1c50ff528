//===- NamesTest.cpp - Names as the programmer wrote them -----------------===//

#include "zbrs/Report/Names.h"

#include "Testing.h"

using namespace zbrs;

TEST_CASE("a local function's number shows only where it tells two apart") {
  CHECK(FunctionName("step/1").Whole == "step");
  CHECK(FunctionName("step/walk.c/1").Whole == "step");
  CHECK(FunctionName("step/2").Short == "step [local #2]");
  CHECK(FunctionName("step/1").Symbol == "step/1");
  CHECK(FunctionName("net/http.Get").Whole == "net/http.Get");
}

TEST_CASE("suffixes stay unless they only make the name unique") {
  CHECK(FunctionName("_Z4stepi.cold/1").Whole == "step(int).cold");
  CHECK(FunctionName("step.llvm.1234.part.0").Whole == "step.part.0");
  CHECK(FunctionName("_Znwm@PLT").Short == "operator new@PLT");
}

TEST_CASE("a short C++ name has no arguments") {
  FunctionName Name("_ZNSt6vectorIiSaIiEE9push_backERKi");
  CHECK(Name.Whole ==
        "std::vector<int, std::allocator<int>>::push_back(int const&)");
  CHECK(Name.Short == "std::vector<…>::push_back");
  CHECK(FunctionName("_ZN3BoxIiElsEi").Short == "Box<…>::operator<<");
  CHECK(FunctionName("_ZlsI3BoxIiEEvT_i").Short == "operator<<<…>");
  CHECK(FunctionName("_ZN3BoxIiEclEv").Short == "Box<…>::operator()");
  CHECK(FunctionName("_ZN12_GLOBAL__N_14stepEv").Short == "step");
}

TEST_CASE("both of Rust's manglings are read") {
  CHECK(FunctionName("_ZN3app4walk17h0123456789abcdefE.llvm.7/1").Whole ==
        "app::walk");
  FunctionName Method("_ZN46_$LT$app..Tree$LT$T$GT$$u20$as$u20$app..Go$GT$"
                      "2go17h0123456789abcdefE");
  CHECK(Method.Whole == "<app::Tree<T> as app::Go>::go");
  CHECK(Method.Short == "<app::Tree<…> as app::Go>::go");
  CHECK(FunctionName(Method.Symbol + "/app.1f-cgu.0/1").Whole == Method.Whole);
  FunctionName Generic("_RINvCs1234_3app4walklE");
  CHECK(Generic.Whole == "app::walk::<i32>");
  CHECK(Generic.Short == "app::walk");
}

TEST_CASE("a long name keeps its end, in whole letters") {
  std::string Symbol;
  for (unsigned I = 0; I != 500; ++I)
    Symbol += "é";
  std::string Short = FunctionName(Symbol + "end").Short;
  CHECK(Short.size() < 80);
  CHECK(StringRef(Short).starts_with("…é"));
  CHECK(StringRef(Short).ends_with("éend"));
}
