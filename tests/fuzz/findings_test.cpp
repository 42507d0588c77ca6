#include <fcntl.h>

#include "connectors/stores/store.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support.hpp"

using namespace weir;

TEST_CASE("no input that the fuzzer found gives a fault") {
  int count = 0;
  for (const fuzz::Target& target : fuzz::targets()) {
    std::error_code none_found;
    const Path folder = tests::source_path("tests/fuzz/findings") / target.name;
    for (const auto& entry : std::filesystem::directory_iterator(folder, none_found)) {
      const Path& file = entry.path();
      INFO(file.string());
      CHECK_NOTHROW(
          target.take(connectors::read_all(*connectors::read_file({file, O_RDONLY}), 1 << 20)));
      ++count;
    }
  }
  CHECK(count > 0);
}
