#include <libxml/xmlreader.h>

#include <algorithm>
#include <map>

#include "connectors/formats/archive.hpp"
#include "connectors/formats/workbook.hpp"
#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

// Read here as a stream. The libraries hold a whole sheet in memory.
namespace weir::connectors {
namespace {

[[noreturn]] void invalid(std::string_view why) {
  throw Error("ExcelInvalidFile", cat("It is not a valid xlsx workbook: ", why, "."));
}

// Steps through the elements of one part of the workbook.
class Elements {
public:
  explicit Elements(const ArchiveEntry& part)
      : name_(part.name),
        file_(part.open()->as_file()),
        reader_(xmlReaderForFd(
                    file_.descriptor(), nullptr, nullptr,
                    XML_PARSE_NONET | XML_PARSE_NO_XXE | XML_PARSE_NOERROR | XML_PARSE_NOWARNING),
                xmlFreeTextReader) {}

  bool next() {
    for (int result = 0; (result = xmlTextReaderRead(reader_.get())) != 0;) {
      if (result < 0 || xmlTextReaderNodeType(reader_.get()) == XML_READER_TYPE_DOCUMENT_TYPE)
        invalid(name_ + " is damaged");
      if (xmlTextReaderNodeType(reader_.get()) == XML_READER_TYPE_ELEMENT) return true;
    }
    return false;
  }

  [[nodiscard]] bool is(std::string_view name) const {
    return view(xmlTextReaderConstLocalName(reader_.get())) == name;
  }
  [[nodiscard]] int depth() const { return xmlTextReaderDepth(reader_.get()); }

  std::string attribute(std::string_view name) {
    std::string value;
    while (xmlTextReaderMoveToNextAttribute(reader_.get()) == 1) {
      if (is(name)) value = view(xmlTextReaderConstValue(reader_.get()));
    }
    xmlTextReaderMoveToElement(reader_.get());
    return value;
  }

  // With Excel's own escapes, such as _x000D_, undone.
  std::string text() {
    xmlChar* content = xmlTextReaderReadString(reader_.get());
    std::string text(view(content));
    xmlFree(content);
    for (std::size_t at = 0; (at = text.find("_x", at)) != text.npos; ++at) {
      const auto code = at + 6 < text.size() && text[at + 6] == '_'
                            ? from_hex(text.substr(at + 2, 4))
                            : std::nullopt;
      if (!code) continue;
      const auto unit = static_cast<char16_t>((static_cast<unsigned char>((*code)[0]) * 256) +
                                              static_cast<unsigned char>((*code)[1]));
      text.replace(at, 7, to_utf8({&unit, 1}));
    }
    return text;
  }

  // Whether this is a run of a string's text, and not a guide to its pronunciation. Call on every
  // element.
  bool is_text_run() {
    if (depth() <= guide_depth_) guide_depth_ = -1;
    if (is("rPh")) guide_depth_ = depth();
    return is("t") && guide_depth_ < 0;
  }

private:
  static std::string_view view(const xmlChar* text) {
    return text ? reinterpret_cast<const char*>(text) : "";
  }

  std::string name_;
  File file_;
  std::unique_ptr<xmlTextReader, void (*)(xmlTextReader*)> reader_;
  int guide_depth_ = -1;
};

bool is_date_format(std::int64_t id, std::string_view code) {
  if (code.empty())
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || id == 45 || id == 47 ||
           (id >= 50 && id <= 58);
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (istarts_with(code.substr(at), "[h"))
      return false;  // Hours that have passed, not a time of day.
    if (code[at] == '"' || code[at] == '[')
      at = std::min(code.find(code[at] == '[' ? ']' : '"', at + 1), code.size() - 1);
    if (std::string_view("\\_*").contains(code[at]))
      ++at;
    else if (std::string_view("ymdhs").contains(lower(code[at])))
      return true;
  }
  return false;
}

class Workbook {
public:
  Workbook(File file, const ChooseSheet& choose) {
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file.alias()));
    for (ArchiveEntry& entry : unpack(*read_file(std::move(file)), "zip", size, [] {}))
      parts_.emplace(replace_all(entry.name, "\\", "/"), entry);

    const std::string main = links_of("").target("officeDocument", "xl/workbook.xml");
    if (main.ends_with(".bin") || parts_.contains("mimetype"))
      invalid("it is in the format xlsb or ods, which ADF does not read; save it as xlsx");
    std::vector<std::string> names;
    std::vector<std::string> ids;
    for (Elements book(part(main)); book.next();) {
      // An extension list may have a workbookPr of its own.
      if (book.is("workbookPr") && book.depth() == 1)
        from_1904_ = is_one_of(book.attribute("date1904"), "1 true");
      if (!book.is("sheet")) continue;
      names.push_back(book.attribute("name"));
      ids.push_back(book.attribute("id"));
    }
    if (names.empty()) invalid("it has no sheet");

    const Links links = links_of(main);
    sheet_ = links.target(ids[choose(names)], "");
    const std::string strings = links.target("sharedStrings", "xl/sharedStrings.xml");
    const std::string styles = links.target("styles", "xl/styles.xml");
    if (parts_.contains(strings)) read_strings(Elements(part(strings)));
    if (parts_.contains(styles)) read_styles(Elements(part(styles)));
  }

  void read(const TakeSheetRow& take) const {
    SheetRow cells;
    std::size_t next_row = 0;
    std::string type;
    std::size_t style = 0;
    int cell_depth = 0;
    for (Elements sheet(part(sheet_)); sheet.next();) {
      if (sheet.is_text_run() && !cells.empty()) {
        cells.back() = cells.back().value_or("") + sheet.text();
      } else if (sheet.is("row")) {
        if (!cells.empty() && !take(next_row - 1, cells)) return;
        cells.clear();
        next_row = parse_cell_address(sheet.attribute("r"))
                       .value_or(CellAddress())
                       .row.value_or(next_row) +
                   1;
      } else if (sheet.is("c")) {
        const std::size_t column = parse_cell_address(sheet.attribute("r"))
                                       .value_or(CellAddress())
                                       .column.value_or(cells.size());
        if (column < cells.size()) invalid("its cells are out of order");
        cells.resize(column + 1);
        cell_depth = sheet.depth();
        type = sheet.attribute("t");
        style = static_cast<std::size_t>(parse_integer(sheet.attribute("s")).value_or(0));
      } else if (sheet.is("f") && !cells.empty() && sheet.depth() == cell_depth + 1) {
        if (type != "inlineStr") cells.back() = unsaved_formula;
      } else if (sheet.is("is") && !cells.empty()) {
        cells.back().reset();  // Some exporters have given the text as a value too.
      } else if (sheet.is("v") && !cells.empty()) {
        // Empty text is a result, but an empty number is none.
        std::string value = sheet.text();
        if (!value.empty() || type == "str")
          cells.back() = value_text(std::move(value), type, style);
      }
    }
    if (!cells.empty()) take(next_row - 1, cells);
  }

private:
  // The parts that one part refers to, each by its id and by the last word of its type.
  struct Links {
    [[nodiscard]] std::string target(const std::string& key, const char* usual) const {
      const auto found = targets.find(key);
      return found == targets.end() ? usual : found->second;
    }

    std::map<std::string, std::string> targets;
  };

  [[nodiscard]] Links links_of(const Path& owner) const {
    const Path folder = owner.parent_path();
    const std::string list = (folder / "_rels" / (owner.filename().string() + ".rels")).string();
    Links links;
    if (!parts_.contains(list)) return links;
    for (Elements relations(part(list)); relations.next();) {
      const Path target = (folder / relations.attribute("Target")).lexically_normal();
      for (const std::string& key :
           {relations.attribute("Id"), Path(relations.attribute("Type")).filename().string()})
        links.targets.try_emplace(key, target.relative_path().string());
    }
    return links;
  }

  [[nodiscard]] const ArchiveEntry& part(const std::string& name) const {
    const auto found = parts_.find(name);
    if (found == parts_.end()) invalid(cat("it lacks the part '", name, "'"));
    return found->second;
  }

  void read_strings(Elements table) {
    while (table.next()) {
      if (table.is_text_run() && !strings_.empty()) strings_.back() += table.text();
      if (table.is("si")) strings_.emplace_back();
    }
  }

  void read_styles(Elements styles) {
    std::map<std::string, std::string> codes;
    for (bool of_cells = false; styles.next();) {
      if (styles.depth() == 1) of_cells = styles.is("cellXfs");
      const std::string id = styles.attribute("numFmtId");
      if (styles.is("numFmt")) codes[id] = styles.attribute("formatCode");
      if (styles.is("xf") && of_cells)
        date_styles_.push_back(is_date_format(parse_integer(id).value_or(0), codes[id]));
    }
  }

  [[nodiscard]] std::optional<std::string> value_text(std::string value, const std::string& type,
                                                      std::size_t style) const {
    if (value.empty()) return std::nullopt;
    if (type == "b") return value == "1" ? "True" : "False";
    if (type == "s") {
      const auto index = static_cast<std::size_t>(parse_integer(value).value_or(-1));
      if (index >= strings_.size()) invalid("a cell's text is missing");
      return strings_[index];
    }
    const auto number = type.empty() || type == "n" ? parse_double(value) : std::nullopt;
    if (!number) return value;
    if (style < date_styles_.size() && date_styles_[style])
      return excel_moment(*number, from_1904_);
    return parse_integer(value) ? value : excel_number(*number);
  }

  NameMap<ArchiveEntry> parts_;
  std::string sheet_;
  std::vector<std::string> strings_;
  std::vector<bool> date_styles_;
  bool from_1904_ = false;
};

}  // namespace

Sheet open_xlsx(File file, const ChooseSheet& choose) {
  return [book = std::make_shared<Workbook>(std::move(file), choose)](const TakeSheetRow& take) {
    book->read(take);
  };
}

}  // namespace weir::connectors
