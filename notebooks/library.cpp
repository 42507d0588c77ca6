#include "notebooks/library.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "connectors/formats/archive.hpp"
#include "connectors/stores/store.hpp"
#include "core/json.hpp"

namespace weir::notebooks {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view source_extensions = ".py .sql .scala .r";
constexpr std::size_t largest = 64 << 20;

bool has_extension(const Path& file, std::string_view extensions) {
  return file.has_extension() && is_one_of(file.extension().string(), extensions);
}

bool is_synapse_file(const Path& file) {
  return has_extension(file, ".json") &&
         is_one_of(file.parent_path().filename().string(), "notebook notebooks");
}

// Fabric keeps each notebook in a folder of its own.
Path key_of(const Path& file) {
  return Path(file.stem() == "notebook-content" ? file.parent_path() : file).replace_extension();
}

// A workspace's paths have no extension, but an uploaded notebook may keep one in its name.
Path wanted_key(const Path& path) {
  const bool has_one = has_extension(path, source_extensions) || has_extension(path, ".ipynb");
  return has_one ? Path(path).replace_extension() : path;
}

std::string start_of(const Path& file) {
  std::string text(64, '\0');
  text.resize(File(file, O_RDONLY).read(text.data(), text.size()));
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

// How many of their last parts are alike. One that is alike in case too counts for a little more.
int shared_ending(const Path& a, const Path& b) {
  int score = 0;
  for (Path left = a, right = b; left.has_filename() && right.has_filename();
       left = left.parent_path(), right = right.parent_path()) {
    if (!iequals(left.filename().string(), right.filename().string())) break;
    score += left.filename() == right.filename() ? 1001 : 1000;
  }
  return score;
}

bool is_within(const Path& path, const Path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

template <class Entries, class Test>
void prefer(Entries& entries, Test test) {
  if (std::ranges::any_of(entries, test)) std::erase_if(entries, std::not_fn(test));
}

Value default_lakehouse(const WrittenNotebook& notebook) {
  const Value& newer = notebook.metadata["dependencies"]["lakehouse"];
  const Value& own = newer.is_null() ? notebook.metadata["trident"]["lakehouse"] : newer;
  return Object{{"id", own["default_lakehouse"]}, {"name", own["default_lakehouse_name"]}};
}

std::string name_in(const Path& file) try {
  return parse_json(read_text_file(file))["name"].string();
} catch (const Error&) {
  return {};
}

}  // namespace

Library::Library(const pipelines::Config& config, const pipelines::fabric::Items& items)
    : config_(config), items_(items) {
  scan(config.repository, 0);
  for (const auto& [prefix, target] : config.notebooks.folders) {
    const Path place = fs::weakly_canonical(config.folder / target);
    scan(fs::is_directory(place) ? place : place.parent_path(), 0);
  }

  const auto order = [](const Entry& entry) { return std::tie(entry.file, entry.key); };
  std::ranges::sort(entries_, {}, order);
  const auto repeats = std::ranges::unique(entries_, {}, order);
  entries_.erase(repeats.begin(), repeats.end());
}

void Library::scan(const Path& folder, int depth) {
  constexpr int deepest = 12;
  std::error_code unreadable;
  const bool holds_packages = fs::exists(folder / "pyvenv.cfg", unreadable) ||
                              is_one_of(folder.filename().string(), "node_modules site-packages");
  if (holds_packages || depth > deepest) return;

  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const Path& path = entry.path();
    if (path.filename().string().starts_with('.')) continue;
    if (entry.is_directory(unreadable) && !entry.is_symlink()) scan(path, depth + 1);
    if (!entry.is_regular_file(unreadable)) continue;

    if (has_extension(path, ".dbc")) add_archive(path);
    if (has_extension(path, source_extensions) || has_extension(path, ".ipynb") ||
        is_synapse_file(path))
      entries_.push_back({path, key_of(path)});
  }
}

void Library::add_archive(const Path& file) try {
  const auto size = static_cast<std::int64_t>(fs::file_size(file));
  for (const auto& part :
       connectors::unpack(*connectors::read_file(File(file, O_RDONLY)), "zip", size, [] {})) {
    if (has_extension(part.name, ".python .sql .scala .r")) {
      entries_.push_back({file, key_of(file.parent_path() / part.name),
                          connectors::read_all(*part.open(), largest)});
    }
  }
} catch (const Error&) {
  // It is then reported if a notebook of its own name is asked for.
  entries_.push_back({file, key_of(file), ""});
}

bool Library::is_notebook(const Entry& entry, Platform platform) {
  if (is_synapse_file(entry.file)) return platform == Platform::Synapse;
  return !has_extension(entry.file, source_extensions) || has_notebook_header(start_of(entry.file));
}

Library::Entries Library::at(const Path& wanted, const Name& name) const {
  Entries found;
  for (const Entry& entry : entries_) {
    if (iequals(entry.key.string(), wanted_key(wanted).string()) || entry.key == wanted)
      found.push_back(&entry);
  }
  prefer(found, [&](const Entry* entry) { return entry->file == wanted; });
  prefer(found, [&](const Entry* entry) { return entry->key == wanted; });
  prefer(found, [&](const Entry* entry) { return is_notebook(*entry, name.platform); });
  return found;
}

Library::Entries Library::by_suffix(const Name& name) const {
  const Path wanted = name.path;
  Entries found;
  int best = 1;
  for (const Entry& entry : entries_) {
    const int score = name.is_script ? shared_ending(entry.file, wanted)
                                     : std::max(shared_ending(entry.key, wanted_key(wanted)),
                                                shared_ending(entry.key, wanted));
    if (score < best || (!name.is_script && !is_notebook(entry, name.platform))) continue;
    if (score > best) found.clear();
    best = score;
    found.push_back(&entry);
  }

  // Synapse goes by the name inside the file, which a copied file may not be named for.
  const bool looks_inside = found.empty() && name.platform == Platform::Synapse;
  for (const Entry& entry : looks_inside ? entries_ : std::span<const Entry>()) {
    if (is_synapse_file(entry.file) && iequals(name_in(entry.file), wanted.filename().string()))
      found.push_back(&entry);
  }

  prefer(found, [](const Entry* entry) { return is_synapse_file(entry->file); });
  prefer(found, [](const Entry* entry) { return !entry->archived; });

  // Then those nearest to the factory.
  for (Path around = fs::weakly_canonical(config_.folder); around.has_filename();
       around = around.parent_path())
    prefer(found, [&](const Entry* entry) { return is_within(entry->file, around); });
  return found;
}

Library::Entries Library::of_item(const Name& name, const Path& caller) const {
  const Path root = fs::weakly_canonical(items_.root());
  const auto* item = items_.resolve("Notebook", name.path, name.path,
                                    caller.empty() ? name.asker : caller.lexically_relative(root));
  if (!item) return {};

  Entries found;
  for (const Entry& entry : entries_) {
    if (entry.file.parent_path() == root / item->folder) found.push_back(&entry);
  }
  prefer(found, [](const Entry* entry) { return entry->file.stem() == "notebook-content"; });
  prefer(found, [](const Entry* entry) { return !has_extension(entry->file, ".ipynb"); });
  if (!found.empty()) return found;
  throw Error("NotebookWithoutCode",
              cat("The notebook '", item->display_name,
                  "' has no notebook-content file, so a run fails there."),
              "commit it from Fabric, or give the activity a stand-in")
      .needing(Need::StandIn);
}

Library::Entry Library::find(const Name& name, const Path& caller) const {
  const auto only = [&](const Entries& found) {
    if (found.size() != 1) throw not_one(name, found);
    return *found[0];
  };

  if (!caller.empty() && name.platform == Platform::Databricks && !name.path.starts_with('/')) {
    const Entries beside = at((caller.parent_path() / name.path).lexically_normal(), name);
    if (!beside.empty()) return only(beside);
  }

  // Of two prefixes, the longer comes later.
  std::optional<Path> mapped;
  for (const auto& [written, target] : config_.notebooks.folders) {
    const std::string prefix = written.substr(0, written.find_last_not_of('/') + 1);
    const Path place = config_.folder / target;
    if (iequals(name.path, prefix)) mapped = place;
    if (istarts_with(name.path, prefix + "/")) mapped = place / name.path.substr(prefix.size() + 1);
  }
  if (mapped) return only(at(fs::weakly_canonical(*mapped), name));
  return only(name.platform == Platform::Fabric ? of_item(name, caller) : by_suffix(name));
}

std::string Library::label(const Entry& entry) const {
  std::string file = entry.file.lexically_relative(fs::weakly_canonical(config_.folder));
  if (!entry.archived) return file;
  return cat(file, ": ", entry.key.lexically_relative(entry.file.parent_path()).string());
}

Error Library::not_one(const Name& name, const Entries& found) const {
  std::vector<std::string> files;
  for (const Entry* entry : found) files.push_back(label(*entry));
  const std::string_view noun = name.is_script ? "Python file" : "notebook";
  const std::string entry = cat("notebooks: { folders: { ", to_json(name.path), ": ",
                                found.empty() ? "PATH/TO/FILE" : to_json(files[0]), " } }");

  if (found.empty()) {
    return Error("NotebookNotFound",
                 cat("The ", noun, " '", name.path,
                     "' is not in the repository. If it has another "
                     "name there, add to weir.yaml: ",
                     entry),
                 "or give the activity a stand-in, under activities in weir.yaml")
        .needing(Need::StandIn);
  }
  return Error("AmbiguousNotebook",
               cat("The ", noun, " '", name.path, "' could be ",
                   abbreviate(join(files, " or "), 400), ". To choose, add to weir.yaml: ", entry))
      .needing(Need::Setting);
}

Notebook Library::open(const Name& name, const Path& caller) const {
  const Entry entry = find(name, caller);
  Notebook notebook{label(entry), entry.archived ? entry.key : entry.file};

  WrittenNotebook written;
  try {
    written = read_cells(entry.archived ? *entry.archived : read_text_file(entry.file),
                         entry.file.extension());
  } catch (const Error& error) {
    throw Error("InvalidNotebook",
                cat("The notebook '", notebook.name, "' cannot be read. ", error.message), "",
                {notebook.name, error.where.line});
  }
  notebook.cells = interpret(written, notebook.name);
  if (name.platform != Platform::Fabric) return notebook;

  for (const pipelines::fabric::Item& item : items_.all()) {
    if (entry.file.parent_path().filename() == item.folder.filename())
      notebook.display_name = item.display_name;
  }
  notebook.lakehouse = default_lakehouse(written);
  notebook.has_spark = written.metadata["kernel_info"]["name"] != Value("jupyter");
  return notebook;
}

Notebook Library::check(const Name& name, const Path& caller) const {
  Notebook first = open(name, caller);
  std::set<Path> seen = {first.file};
  for (std::vector<Notebook> pending = {first}; !pending.empty();) {
    const Notebook notebook = std::move(pending.back());
    pending.pop_back();
    for (const Cell& cell : notebook.cells) {
      if (cell.kind != Cell::Kind::Run) continue;
      Notebook called = open({name.platform, cell.target}, notebook.file);
      if (seen.insert(called.file).second) pending.push_back(std::move(called));
    }
  }
  return first;
}

Declarations Library::declarations() const {
  Declarations all;
  for (const Entry& entry : entries_) {
    try {
      if (!is_notebook(entry, Platform::Synapse)) continue;
      const std::string text = entry.archived ? *entry.archived : read_text_file(entry.file);
      if (!text.contains("fs.mount") && !lower(text).contains("location") &&
          !text.contains("default_lakehouse"))
        continue;

      const WrittenNotebook written = read_cells(text, entry.file.extension());
      std::string code;
      for (const WrittenCell& cell : written.cells) code += cell.text + "\n";
      all.read(code);
      const Value lakehouse = default_lakehouse(written);
      if (!lakehouse["id"].string().empty() && !lakehouse["name"].string().empty())
        all.lakehouses[lakehouse["id"].string()] = lakehouse["name"].string();
    } catch (const Error&) {
      continue;  // A broken notebook stops only what runs it.
    }
  }
  return all;
}

}  // namespace weir::notebooks
