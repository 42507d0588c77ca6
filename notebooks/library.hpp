#pragma once

#include "notebooks/declarations.hpp"
#include "notebooks/notebook.hpp"
#include "pipelines/config.hpp"
#include "pipelines/fabric/items.hpp"

namespace weir::notebooks {

// What an activity or another notebook asks for.
struct Name {
  Platform platform = Platform::Databricks;
  std::string path;        // In the service's workspace, which is laid out unlike the repository.
  bool is_script = false;  // A Python file, with its extension.
  Path asker;              // In Fabric, where `path` is an id or a name, the file that gives it.
};

// The notebooks of a repository. It lists the files once, and reads each when it is asked for.
class Library {
public:
  Library(const pipelines::Config& config, const pipelines::fabric::Items& items);

  // Throws unless just one file is meant, and weir can run it. `caller` is the notebook that a
  // relative path starts from.
  [[nodiscard]] Notebook open(const Name& name, const Path& caller = {}) const;
  // The same, but it also opens all that the notebook runs with %run.
  Notebook check(const Name& name, const Path& caller = {}) const;  // NOLINT(*-nodiscard)

  [[nodiscard]] Declarations declarations() const;

private:
  struct Entry {
    Path file;
    Path key;                             // Its path as a workspace would have it.
    std::optional<std::string> archived;  // Its content, if the file is a .dbc.
  };
  using Entries = std::vector<const Entry*>;

  void scan(const Path& folder, int depth);
  void add_archive(const Path& file);
  [[nodiscard]] static bool is_notebook(const Entry& entry, Platform platform);
  [[nodiscard]] Entries at(const Path& wanted, const Name& name) const;
  [[nodiscard]] Entries by_suffix(const Name& name) const;
  [[nodiscard]] Entries of_item(const Name& name, const Path& caller) const;
  [[nodiscard]] Entry find(const Name& name, const Path& caller) const;
  [[nodiscard]] std::string label(const Entry& entry) const;
  [[nodiscard]] Error not_one(const Name& name, const Entries& found) const;

  const pipelines::Config& config_;
  const pipelines::fabric::Items& items_;
  std::vector<Entry> entries_;
};

}  // namespace weir::notebooks
