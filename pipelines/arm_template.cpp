#include "pipelines/arm_template.hpp"

#include <algorithm>
#include <set>

#include "core/json.hpp"
#include "core/properties.hpp"
#include "pipelines/document.hpp"

namespace weir::pipelines {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unfilled_key = "weirUnfilledParameters";

bool has_schema(const Path& file, std::string_view schema) {
  constexpr std::uintmax_t largest = 64 << 20;
  if (!iequals(file.extension().string(), ".json") || !fs::is_regular_file(file) ||
      fs::file_size(file) > largest)
    return false;
  try {
    return lower(read_text_file(file)).contains(schema);
  } catch (const Error&) {
    return false;
  }
}

std::vector<Path> files_with_schema(const Path& folder, std::string_view schema) {
  std::vector<Path> found;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (has_schema(entry.path(), schema)) found.push_back(entry.path());
  }
  return found;
}

Value given_parameters(const Path& file) {
  std::vector<Path> found =
      files_with_schema(fs::absolute(file).parent_path(), "/deploymentparameters.json");
  if (found.size() > 1) {
    const std::string stem = file.stem().string();
    std::erase_if(found, [&](const Path& one) {
      return !iequals(one.stem().string(), stem + ".parameters") &&
             !iequals(one.stem().string(),
                      replace_all(stem, "TemplateFor", "TemplateParametersFor"));
    });
    if (found.size() != 1)
      throw Error("AmbiguousDefinition", "Several parameters files are beside the template.",
                  cat("name the one to use ", stem, ".parameters.json"),
                  {file.filename().string()});
  }
  try {
    return found.empty() ? Value() : read_document(found[0])["parameters"];
  } catch (const Error& error) {
    throw error.at({found[0].filename().string()});
  }
}

// Works out ARM's [expressions], as far as ADF's exports use them.
class Expander {
public:
  Expander(Value whole, Value given) : whole_(std::move(whole)), given_(std::move(given)) {}

  // The parameters that had no value, and that stood for more than a name.
  std::set<std::string> unfilled;

  [[nodiscard]] Value expand(const Value& json, int depth = 0) {
    if (depth > 0) spend(json.string().size());
    Array items;
    Object members;
    for (const Value& item : json.array()) items.push_back(expand(item, depth));
    for (const auto& [key, member] : json.object()) {
      const std::set<std::string> before =
          key == "referenceName" ? unfilled : std::set<std::string>();
      members.add(key, expand(member, depth));
      if (key == "referenceName") unfilled = before;
    }
    Value result = json.is_array()    ? Value(std::move(items))
                   : json.is_object() ? Value(std::move(members))
                                      : json;
    std::string_view text = json.string();
    if (text.starts_with("[[") && text.ends_with(']')) {
      result = text.substr(1);
    } else if (text.ends_with(")]") && text.starts_with('[')) {
      try {
        text.remove_prefix(1);
        result = read(text, depth);
      } catch (const Error& error) {
        throw error.at({.line = json.line()});
      }
    }
    result.set_line(json.line());
    return result;
  }

private:
  static bool take(std::string_view& text, char wanted) {
    text = trim(text);
    if (!text.starts_with(wanted)) return false;
    text.remove_prefix(1);
    return true;
  }

  // Variables let a small template stand for a huge one.
  void spend(std::size_t bytes) {
    if ((spent_ += bytes + 64) > std::size_t{256} << 20U)
      throw Error("InvalidDefinition", "The template's expressions expand to over 256 MB.");
  }

  Value read(std::string_view& text, int depth) {
    if (depth > 32)
      throw Error("InvalidDefinition",
                  "The template's expressions nest too deeply, or refer to themselves.");
    if (take(text, '\'')) {
      std::string literal;
      for (std::size_t end = 0; (end = text.find('\'')) != text.npos;
           literal += '\'', text.remove_prefix(1)) {
        literal += text.substr(0, end);
        text.remove_prefix(end + 1);
        if (!text.starts_with('\'')) return literal;
      }
    }
    const std::size_t open = text.find('(');
    if (open == text.npos)
      throw Error("InvalidDefinition", "The template has an expression that weir cannot read.");
    const std::string name(trim(text.substr(0, open)));
    text.remove_prefix(open + 1);
    if (!is_one_of(name, "concat parameters variables"))
      throw unsupported(cat("the ARM function ", name));
    Array arguments;
    for (; !take(text, ')'); take(text, ',')) arguments.push_back(read(text, depth + 1));
    std::string joined;
    for (const Value& argument : arguments) joined += to_text(argument);
    spend(joined.size());
    return iequals(name, "concat") ? joined : named(name, joined, depth + 1);
  }

  [[nodiscard]] Value named(const std::string& section, const std::string& name, int depth) {
    const Value* declared = whole_[section].object().find(name);
    if (!declared)
      throw Error("InvalidDefinition", cat("The template's ", section, " have no '", name, "'."));
    if (iequals(section, "variables")) return expand(*declared, depth);
    if (const Value* value = given_[name].object().find("value")) return *value;
    if (const Value* value = declared->object().find("defaultValue")) return expand(*value, depth);
    const std::string& type = (*declared)["type"].string();
    if (iequals(type, "secureString")) return "";
    unfilled.insert(name);
    return iequals(type, "string") ? Value(name) : Value();
  }

  Value whole_;
  Value given_;
  std::size_t spent_ = 0;
};

// The kind of service that a dataset or an activity would be given.
std::string likely_service(const Value& user) {
  const std::string& type = user["type"].string();
  if (type.contains("Sql") || type == "Script") return "AzureSqlDatabase";
  if (type == "RestResource") return "RestService";
  const std::string& place = user["typeProperties"]["location"]["type"].string();
  if (place == "HttpServerLocation" || type == "HttpFile") return "HttpServer";
  return place.empty() &&
                 !is_one_of(
                     type,
                     "AzureBlob AzureBlobFSFile AzureDataLakeStoreFile FileShare AmazonS3Object")
             ? ""
             : "AzureBlobFS";
}

void find_services(const Value& json, NameMap<std::string>& into) {
  for (const Value& item : json.array()) find_services(item, into);
  for (const auto& member : json.object()) find_services(member.second, into);
  for (const char* key : {"linkedServiceName", "linkedService"}) {
    if (const Value& name = json[key]["referenceName"];
        name.is_string() && into[name.string()].empty())
      into[name.string()] = likely_service(json);
  }
}

}  // namespace

void require_filled(const Definition& definition) {
  const Value properties = definition.properties.value_or(Value());
  if (const Value& names = properties[unfilled_key]; names.is_string())
    throw Error("TemplateParameterMissing",
                cat("'", definition.name, "' needs values for the template's parameters ",
                    names.string(), "."),
                "put a deployment parameters file beside the template", {definition.file});
}

std::optional<Path> template_in(const Path& folder) {
  std::vector<Path> found = files_with_schema(folder, "/deploymenttemplate.json");
  if (found.size() > 1)
    std::erase_if(found,
                  [](const Path& file) { return !file.stem().string().contains("TemplateFor"); });
  return found.size() == 1 && read_text_file(found[0]).contains("/pipelines\"")
             ? std::optional(found[0])
             : std::nullopt;
}

std::vector<std::pair<Kind, Definition>> read_template(const Path& file) {
  const std::string label = file.filename().string();
  const Value given = given_parameters(file);
  std::vector<std::pair<Kind, Definition>> definitions;
  try {
    const Value whole = read_document(file);
    if (!whole["resources"].is_array())
      throw Error("FactoryNotFound", "The file is not a deployment template.",
                  "pass -C with a factory's folder, or with ARMTemplateForFactory.json");
    Expander expander(whole, given);
    Value globals;
    NameMap<std::string> services;
    for (const Value& resource : whole["resources"].array()) {
      const std::string type = split(resource["type"].string(), "/").back();
      if (iequals(type, "globalParameters")) globals = expander.expand(resource["properties"]);
      if (iequals(type, "factories") && globals.is_null())
        globals = expander.expand(resource["properties"]["globalParameters"]);
      const auto* kind = std::ranges::find_if(all_kinds, [&](Kind known) {
        return iequals(replace_all(kind_name(known), " ", "") + "s", type);
      });
      if (kind == all_kinds.end()) continue;
      Definition definition{split(expander.expand(resource["name"]).string(), "/").back(), label};
      try {
        expander.unfilled.clear();
        Value properties = expander.expand(resource["properties"]);
        find_services(properties, services);
        if (!expander.unfilled.empty()) {
          Object marked = properties.object();
          marked.set(unfilled_key,
                     join({expander.unfilled.begin(), expander.unfilled.end()}, ", "));
          properties = marked;
        }
        definition.properties = properties;
      } catch (const Error& error) {
        definition.properties = std::unexpected(error.at({label}));
      }
      definitions.emplace_back(*kind, std::move(definition));
    }
    for (const auto& [name, type] : services) {
      const auto defines_it = [&](const auto& entry) {
        return entry.first == Kind::LinkedService && iequals(entry.second.name, name);
      };
      if (whole["parameters"][name].is_object() && std::ranges::none_of(definitions, defines_it))
        definitions.emplace_back(
            Kind::LinkedService,
            Definition{name, label, Object{{"type", type.empty() ? "Unchosen" : type}}});
    }
    const std::string name = whole["parameters"]["factoryName"].is_null()
                                 ? ""
                                 : expander.expand("[parameters('factoryName')]").string();
    definitions.emplace_back(
        Kind::Factory,
        Definition{name.empty() || name == "factoryName" ? file.stem().string() : name, label,
                   Object{{"globalParameters", globals}}});
  } catch (const Error& error) {
    throw error.at({label});
  }
  return definitions;
}

}  // namespace weir::pipelines
