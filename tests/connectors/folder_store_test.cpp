#include "connectors/stores/folder_store.hpp"

#include <map>

#include "tests/support.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;
using Tree = std::map<std::string, std::string>;

class Lake {
public:
  [[nodiscard]] std::unique_ptr<Output> sealed(const std::string& path,
                                               const std::string& content) const {
    auto output = store->create_in_set(path);
    // In two pieces, so that a large file is first held in memory.
    output->write(std::string_view(content).substr(0, 1));
    output->write(std::string_view(content).substr(1));
    output->seal();
    return output;
  }

  // Drafts too. A folder's content is "/".
  [[nodiscard]] Tree tree() const {
    Tree found;
    for (const auto& item : fs::recursive_directory_iterator(scratch.path)) {
      found[item.path().lexically_relative(scratch.path).string()] =
          item.is_directory() ? "/" : read_text_file(item.path());
    }
    return found;
  }

  tests::Scratch scratch;
  std::unique_ptr<Store> store = open_folder_store(scratch.path);
};

TEST_CASE_FIXTURE(Lake, "a set of files shows in a new folder only once it is committed") {
  const std::string large(100'000, 'x');
  {
    const auto first = sealed("out/a", "small");
    const auto second = sealed("out/deep/er/b", large);
    CHECK(store->list("").empty());
    first->commit();
    second->commit();
    sealed("out/later", "on its own")->commit();
    store->flush();
  }
  CHECK(tree() == Tree{{"out", "/"},
                       {"out/a", "small"},
                       {"out/deep", "/"},
                       {"out/deep/er", "/"},
                       {"out/deep/er/b", large},
                       {"out/later", "on its own"}});
}

TEST_CASE_FIXTURE(Lake, "a set joins the files of a folder that was made meanwhile") {
  {
    const auto first = sealed("out/a", "ours");
    const auto second = sealed("out/deep/b", "ours");
    scratch.write("out/a", "theirs");
    scratch.write("out/c", "theirs");
    first->commit();
    second->commit();
  }
  CHECK(tree() == Tree{{"out", "/"},
                       {"out/a", "ours"},
                       {"out/c", "theirs"},
                       {"out/deep", "/"},
                       {"out/deep/b", "ours"}});
}

TEST_CASE_FIXTURE(Lake, "a file that is dropped leaves nothing, with its set or alone") {
  {
    const auto first = sealed("out/a", "small");
    const auto second = sealed("out/deep/b", std::string(100'000, 'x'));
  }
  CHECK(tree().empty());

  const auto kept = sealed("out/a", "kept");
  std::ignore = sealed("out/b", "dropped");
  kept->commit();
  CHECK(tree() == Tree{{"out", "/"}, {"out/a", "kept"}});
}

TEST_CASE_FIXTURE(Lake, "a set whose draft is deleted fails, and is not committed short of files") {
  const auto first = sealed("out/deep/a", "lost");
  fs::remove_all(fs::directory_iterator(scratch.path)->path());
  CHECK(tests::error_from([&] { std::ignore = sealed("out/deep/b", "next"); }).code ==
        "FileNotFound");
  CHECK(tests::error_from([&] { first->commit(); }).code == "FileNotFound");
}

TEST_CASE_FIXTURE(Lake, "a file and a folder of one name cannot be in a set") {
  {
    const auto file = sealed("out/a", "file");
    const Error error = tests::error_from([&] { std::ignore = sealed("out/a/b", "below"); });
    CHECK(error.message.contains("out/a/b"));
  }
  CHECK(tree().empty());
}

TEST_CASE_FIXTURE(Lake, "a draft that a crash left does not keep its folder from being deleted") {
  scratch.write(cat("old/", draft_prefix, "1.tmp/deep/a"), "left");
  store->remove("old");
  CHECK(tree().empty());
}

}  // namespace
}  // namespace weir::connectors
