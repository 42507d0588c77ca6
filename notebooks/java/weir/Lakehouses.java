package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Locale;

/** Fabric's lakehouses, as lake.json lists them by each of their names and ids. */
final class Lakehouses {
  /** Stands for a host. What comes before it is a lakehouse's name, in hex. */
  private static final String OWN = "weir-lakehouse";

  private final JsonNode known;
  private final Path unbound;

  Lakehouses(ObjectNode lake) {
    known = lake.path("lakehouses");
    unbound = Path.of(lake.path("storage").asText());
  }

  static boolean serves(String account) {
    return account.equals(OWN) || account.equals("onelake") || account.endsWith("-onelake");
  }

  /** Its top, which a relative path can start from. An empty name is for none. */
  static String address(String name) {
    String digits = HexFormat.of().formatHex(name.getBytes(StandardCharsets.UTF_8));
    return "abfss://_" + digits + "@" + OWN;
  }

  /** Nothing, for one that the repository does not hold. */
  JsonNode find(String name) {
    return known.path(name.toLowerCase(Locale.ROOT));
  }

  Iterable<JsonNode> all() {
    return known;
  }

  Path locate(String container, String account, String path) throws IOException {
    if (account.equals(OWN)) {
      byte[] name = HexFormat.of().parseHex(container.substring(1));
      if (name.length == 0) {
        throw new IOException("The notebook has no default lakehouse for '" + path + "' to be in.");
      }
      return inside(new String(name, StandardCharsets.UTF_8), path);
    }

    // The container is the workspace, and there is only one here.
    String[] parts = path.split("/", 2);
    if (parts[0].matches("(?i).*\\.(Warehouse|Datawarehouse|SQLDatabase)")) {
      throw new IOException("weir does not support reading " + parts[0] + " as files.");
    }
    return inside(parts[0].replaceFirst("(?i)\\.Lakehouse$", ""), parts.length > 1 ? parts[1] : "");
  }

  private Path inside(String name, String path) throws IOException {
    JsonNode lakehouse = find(name);
    if (lakehouse.isMissingNode()) {
      if (!name.matches("[\\w-]+")) {
        throw new IOException("'" + name + "' is not the name or the id of a lakehouse.");
      }
      return Lake.within(unbound.resolve(name), path);
    }

    for (var shortcut : lakehouse.path("shortcuts").properties()) {
      if ((path + "/").startsWith(shortcut.getKey() + "/")) {
        String rest = path.substring(shortcut.getKey().length());
        return Lake.within(Lake.folderOf(shortcut.getValue(), ""), rest);
      }
    }
    return Lake.within(Lake.folderOf(lakehouse, ""), path);
  }
}
