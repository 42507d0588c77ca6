#include "authoring/rehearsal/file_maker.hpp"

#include <algorithm>

#include "authoring/rehearsal/declared_rows.hpp"
#include "authoring/rehearsal/file_content.hpp"
#include "dataflow/run/sources.hpp"
#include "datasets/bind.hpp"
#include "datasets/formats.hpp"

namespace weir::authoring {
namespace {

using connectors::join_path;
using datasets::Endpoint;

constexpr std::int64_t rows_between_files = 20;  // So that no two files of a folder share a key.

constexpr std::int64_t most_columns = 1000;
constexpr std::size_t most_rows = 20'000;

std::string extension_for(const Endpoint& reader) {
  const datasets::FormatKind* kind = datasets::find_format(reader.origin.type);
  const std::string own = kind ? split(kind->extensions, " ")[0] : "";
  return (own.empty() ? ".csv" : own) + reader.files()->compression.extension();
}

// A name that a wildcard pattern accepts.
std::string matching(std::string_view pattern, const std::string& extension) {
  const bool leaves_extension = pattern.ends_with(".*");
  if (leaves_extension) pattern.remove_suffix(2);

  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '^' && at + 1 < pattern.size()) {
      name += pattern[++at];
    } else if (c == '*') {
      if (!name.ends_with("made_up")) name += "made_up";
    } else {
      name += c == '?' ? '1' : c;
    }
  }
  const bool takes_any_end = pattern.ends_with('*') && !Path(name).has_extension();
  return leaves_extension || takes_any_end ? name + extension : name;
}

// A data flow's patterns also have choices: [ab], {a,b} and (a|b). It takes the first of each.
std::string without_choices(std::string pattern) {
  for (std::size_t open = 0; (open = pattern.find_first_of("[{(", open)) != pattern.npos; ++open) {
    const std::size_t close = pattern.find_first_of("]})", open);
    if (close == pattern.npos) break;

    const std::string inside = pattern.substr(open + 1, close - open - 1);
    if (pattern[open] == '(' && !inside.contains('|')) continue;
    const std::size_t size = pattern[open] == '[' ? 1 : inside.find_first_of(",|");
    pattern.replace(open, close - open + 1, inside.substr(0, size));
  }
  return pattern;
}

// A path that the source's location and filter accept.
std::string path_for(const Endpoint& source) {
  const connectors::FileLocation& location = source.location();
  const connectors::FileFilter& filter = source.files()->filter;
  const std::string extension = extension_for(source);
  if (!filter.prefix.empty())
    return join_path({location.container, filter.prefix + "made_up" + extension});

  std::string name = filter.file_pattern.empty() ? filter.name_pattern : filter.file_pattern;
  if (name.empty()) name = location.file;
  // Some datasets have a file's whole path as their folder.
  if (name.empty() && filter.list_path.empty() && filter.folder_pattern.empty() &&
      iequals(Path(location.folder).extension().string(), extension))
    return location.path();

  const std::string folder =
      filter.folder_pattern.empty() ? location.folder : matching(filter.folder_pattern, "");
  const bool is_plain = !filter.finds_by_name() && name == location.file && !name.empty();
  return join_path({location.container, folder,
                    is_plain ? name : matching(name.empty() ? "*" : name, extension)});
}

template <class Select>
std::vector<std::string> paths_chosen(Select select) {
  std::vector<std::string> paths;
  try {
    for (const connectors::SelectedFile& file : select()) paths.push_back(file.path);
  } catch (const Error&) {
    paths.clear();  // Something that it names is missing.
  }
  return paths;
}

}  // namespace

std::string FileMaker::key_of(const datasets::Service& service, const std::string& path) const {
  const datasets::Connections& connections = sandbox_.workspace.connections();
  const Path place = connections.store(service)->describe(path);
  return place.lexically_relative(connections.state().parent_path()).string();
}

void FileMaker::write(const Made& file, const std::string& bytes) {
  sandbox_.write_file(file.service, file.path, bytes, file.modified);
  ledger_.made_up.files[cat(address_of(file.service), "/", file.path)] = {bytes, file.modified};
}

void FileMaker::write_rows(const Made& file, const Endpoint& reader, const Wish& rows) {
  const std::string key = key_of(file.service, file.path);
  const Wish columns = ledger_.learn(key, rows);
  const std::string bytes =
      file_content(ledger_.format_for(key, reader), file.path, columns, inventor_, file.first_row);
  write(file, bytes);

  const std::string names =
      join(names_of((columns.members.empty() ? usual_columns() : columns).members), ", ");
  ledger_.made_up.say("file", cat(file.service.name, "/", file.path), names);
}

void FileMaker::make(const Endpoint& reader, const std::string& path,
                     const connectors::TimeWindow& window, const Wish& rows,
                     std::int64_t first_row) {
  Ticks modified = inventor_.now() - ticks_per_minute;
  if (window.end) modified = std::min(modified, *window.end - ticks_per_second);
  if (window.start)
    modified = std::max(modified, *window.start + (window.end ? 0 : ticks_per_second));

  // One that the pipeline has since moved or deleted stays gone.
  const auto [entry, is_new] =
      made_.try_emplace(key_of(reader.service, path), reader.service, path, modified, first_row);
  if (is_new) write_rows(entry->second, reader, rows);
}

std::vector<Origin> FileMaker::provide(const Endpoint& source,
                                       const std::vector<std::string>& found,
                                       const std::string& path,
                                       const connectors::TimeWindow& window, const Wish& rows) {
  const bool reads_rows = source.files()->format && source.files()->format->has_rows();
  std::vector<Origin> origins;
  for (const std::string& file : found) {
    const std::string key = key_of(source.service, file);
    ledger_.teach(key, rows, reads_rows ? &source : nullptr);
    if (made_.contains(key) && reads_rows) write_rows(made_.at(key), source, rows);
    origins.push_back({key});
  }
  if (!found.empty()) return origins;

  if (!sandbox_.workspace.connections().store(source.service)->find(path))
    make(source, path, window, rows);
  return {{key_of(source.service, path)}};
}

std::vector<Origin> FileMaker::for_source(const Endpoint& source, const Wish& rows) {
  if (source.delta()) return for_delta(source, rows);
  const auto store = sandbox_.workspace.connections().store(source.service);
  const connectors::FileFilter& filter = source.files()->filter;
  const std::string path = path_for(source);

  if (const std::string list = join_path({filter.list_path}); !list.empty() && !store->find(list)) {
    write({source.service, list, inventor_.now()}, Path(path).filename().string() + "\n");
    ledger_.made_up.say("file", cat(source.service.name, "/", list), "a list of files");
  }

  const auto select = [&] { return select_files(*store, source.location(), filter).files; };
  return provide(source, paths_chosen(select), path, filter.window, rows);
}

std::vector<Origin> FileMaker::for_delta(const Endpoint& source, const Wish& rows) {
  const std::string folder = source.location().path();
  const std::string key = key_of(source.service, folder);
  if (sandbox_.workspace.connections()
          .store(source.service)
          ->find(join_path({folder, "_delta_log"}))) {
    ledger_.teach(key, rows, nullptr);
    return {{key}};
  }

  for (const auto& [name, bytes] : delta_table_content(ledger_.learn(key, rows), inventor_))
    write({source.service, join_path({folder, name}), inventor_.now() - ticks_per_minute}, bytes);
  ledger_.made_up.say("Delta table", cat(source.service.name, "/", folder));
  return {{key}};
}

std::vector<Origin> FileMaker::for_flow(const Endpoint& source, const Properties& options,
                                        const Wish& rows) {
  if (source.delta()) return for_delta(source, rows);
  const auto store = sandbox_.workspace.connections().store(source.service);

  std::string path = path_for(source);
  if (const Array& patterns = options["wildcardPaths"].array(); !patterns.empty()) {
    std::string pattern = without_choices(patterns[0].string());
    if (!pattern.ends_with('*') && !Path(pattern).has_extension()) pattern += "/*";
    path = join_path({source.location().container, matching(pattern, extension_for(source))});
  }

  const auto select = [&] {
    return dataflow::choose_files(*store, source.location(), options, Reporter());
  };
  const connectors::TimeWindow window{datasets::read_moment(options, "modifiedAfter"),
                                      datasets::read_moment(options, "modifiedBefore")};
  return provide(source, paths_chosen(select), path, window, rows);
}

void FileMaker::enlarge(const Endpoint& place, std::int64_t bytes) {
  const auto store = sandbox_.workspace.connections().store(place.service);
  const std::string path = place.location().path();
  const auto file = made_.find(key_of(place.service, path));

  for (Wish rows{.least_size = 16}; file != made_.end() && rows.least_size < most_rows;
       rows.least_size *= 4) {
    if (store->find(path).value_or(connectors::Entry()).size >= bytes) break;
    write_rows(file->second, place, rows);
  }
}

void FileMaker::for_inspection(const activities::Footprint& asked, const Wish& answer) {
  const Endpoint& place = asked.sources[0];
  const std::vector<std::string>& fields = asked.inspected;
  const auto store = sandbox_.workspace.connections().store(place.service);
  const std::string path = place.location().path();
  const connectors::TimeWindow& window = place.files()->filter.window;
  Wish rows = declared_rows(place.origin.columns);
  const Array& counts = answer["columnCount"].choices;
  while (!counts.empty() && std::ssize(rows.members) < std::min(counts[0].integer(), most_columns))
    rows.member(cat("column", rows.members.size() + 1));

  const Wish& exists = answer["exists"];
  const bool is_to_be_missing = exists.insists && exists.choices[0] == Value(false);
  if (is_to_be_missing || std::ranges::contains(fields, "emptiness")) return;

  const auto entry = store->find(path);
  const bool lists = std::ranges::contains(fields, "childItems");
  // Its columns are asked for only if it has a format.
  if (!lists && place.files()->format) for_source(place, rows);
  if (!lists && !store->find(path)) make(place, path_for(place), window, rows);
  enlarge(place, std::max(asked.least_bytes, answer["size"].least.value_or(0)));
  if (!lists || (entry && (!entry->is_folder || !store->list(path).empty()))) return;

  const Wish& child = answer["childItems"].element();
  Wish name = child["name"];
  name.is_text = true;
  const bool wants_folders = child["type"].choices == Array{"Folder"} ||
                             (name.role == Wish::Role::Folder && child["type"].choices.empty());
  if (!wants_folders && name.extension.empty()) name.extension = extension_for(place);
  if (name.role != Wish::Role::File) name.role = Wish::Role::None;

  const auto count =
      std::max({std::size_t{2}, name.choices.size(), name.prefixes.size(), name.suffixes.size()});
  for (std::int64_t i = 0; std::cmp_less(i, count); ++i) {
    const std::string own = inventor_.invent(name, "made up", i).string();
    const std::string inner = wants_folders ? "made_up" + extension_for(place) : "";
    make(place, join_path({path, own, inner}), window, rows, i * rows_between_files);
  }
}

}  // namespace weir::authoring
