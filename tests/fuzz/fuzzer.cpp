// libFuzzer's entry, for the target that WEIR_FUZZ_TARGET names.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using weir::fuzz::Target;
  static const Target target = [] {
    const char* name = std::getenv("WEIR_FUZZ_TARGET");
    const auto all = weir::fuzz::targets();
    const auto found = std::ranges::find(all, name ? name : "", &Target::name);
    if (found != all.end()) return *found;
    std::fputs("Set WEIR_FUZZ_TARGET to one of the names in tests/fuzz/targets.cpp.\n", stderr);
    std::_Exit(2);
  }();
  target.take({reinterpret_cast<const char*>(data), size});
  return 0;
}
